"""The names that the library takes from CDKTF, so that a move to a fork edits this package alone."""

from cdktf import (
    Annotations,
    App,
    DefaultTokenResolver,
    IStringProducer,
    ITerraformDependable,
    Lazy,
    StringConcat,
    TerraformDataSource,
    TerraformElement,
    TerraformLocal,
    TerraformModule,
    TerraformOutput,
    TerraformProvider,
    TerraformProviderGeneratorMetadata,
    TerraformResource,
    TerraformStack,
    Tokenization,
)
from constructs import Construct
from jsii import implements

__all__ = [
    "Annotations",
    "App",
    "Construct",
    "DefaultTokenResolver",
    "IStringProducer",
    "ITerraformDependable",
    "Lazy",
    "StringConcat",
    "TerraformDataSource",
    "TerraformElement",
    "TerraformLocal",
    "TerraformModule",
    "TerraformOutput",
    "TerraformProvider",
    "TerraformProviderGeneratorMetadata",
    "TerraformResource",
    "TerraformStack",
    "Tokenization",
    "implements",
]
