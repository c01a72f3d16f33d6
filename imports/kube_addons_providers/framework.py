"""The names that the library takes from CDKTF, so that a move to a fork edits this package alone."""

from cdktf import (
    Annotations,
    IStringProducer,
    ITerraformDependable,
    Lazy,
    TerraformDataSource,
    TerraformElement,
    TerraformLocal,
    TerraformOutput,
    TerraformProvider,
    TerraformProviderGeneratorMetadata,
    TerraformResource,
    TerraformStack,
)
from constructs import Construct
from jsii import implements

__all__ = [
    "Annotations",
    "Construct",
    "IStringProducer",
    "ITerraformDependable",
    "Lazy",
    "TerraformDataSource",
    "TerraformElement",
    "TerraformLocal",
    "TerraformOutput",
    "TerraformProvider",
    "TerraformProviderGeneratorMetadata",
    "TerraformResource",
    "TerraformStack",
    "implements",
]
