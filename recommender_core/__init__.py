"""The science of recstudy: data, models, study design and analysis. It never imports oTree."""

__version__ = "0.3.0"
