"""A variational autoencoder with one Gaussian prior for each environment."""

from .estimator import IVAE

__all__ = ["IVAE"]
