"""The names that the library takes from CDKTF, or from CDK Terrain in an app that imports that."""

from typing import TYPE_CHECKING

from constructs import Construct
from jsii import implements

from ._choice import IS_CDKTN, is_mixed

if TYPE_CHECKING or not IS_CDKTN:
    from cdktf import (
        Annotations,
        App,
        DefaultTokenResolver,
        Fn,
        IStringProducer,
        ITerraformDependable,
        Lazy,
        StringConcat,
        TerraformAsset,
        TerraformDataSource,
        TerraformElement,
        TerraformLocal,
        TerraformModule,
        TerraformOutput,
        TerraformProvider,
        TerraformProviderGeneratorMetadata,
        TerraformResource,
        TerraformStack,
        TerraformVariable,
        Tokenization,
    )
else:
    from cdktn import (
        Annotations,
        App,
        DefaultTokenResolver,
        Fn,
        IStringProducer,
        ITerraformDependable,
        Lazy,
        StringConcat,
        TerraformAsset,
        TerraformDataSource,
        TerraformElement,
        TerraformLocal,
        TerraformModule,
        TerraformOutput,
        TerraformProvider,
        TerraformProviderGeneratorMetadata,
        TerraformResource,
        TerraformStack,
        TerraformVariable,
        Tokenization,
    )

__all__ = [
    "Annotations",
    "App",
    "Construct",
    "DefaultTokenResolver",
    "Fn",
    "IStringProducer",
    "ITerraformDependable",
    "Lazy",
    "StringConcat",
    "TerraformAsset",
    "TerraformDataSource",
    "TerraformElement",
    "TerraformLocal",
    "TerraformModule",
    "TerraformOutput",
    "TerraformProvider",
    "TerraformProviderGeneratorMetadata",
    "TerraformResource",
    "TerraformStack",
    "TerraformVariable",
    "Tokenization",
    "implements",
    "is_mixed",
]
