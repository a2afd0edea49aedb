"""The metadata is in pyproject.toml. This ships the top-level configs/ inside the package."""

from setuptools import find_packages, setup

setup(
    packages=[
        *find_packages(include=["spacy_genparse*"]),
        "spacy_genparse.configs",
        "spacy_genparse.weights",
    ],
    package_dir={"spacy_genparse.configs": "configs"},
    package_data={
        "spacy_genparse": ["py.typed"],
        "spacy_genparse.configs": ["*.cfg"],
        "spacy_genparse.weights": ["*.safetensors", "*.md"],
    },
)
