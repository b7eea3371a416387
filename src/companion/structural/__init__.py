"""Cole's method: is a model with an explicit summary globally, locally or not identifiable?"""

from .assessment import Assessment, assess

__all__ = ["Assessment", "assess"]
