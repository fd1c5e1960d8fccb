"""MongoDB. No other package imports pymongo."""

import warnings

# pymongo imports a class that recent releases of cryptography deprecate. Users can do nothing about it.
warnings.filterwarnings("ignore", message="DSA is deprecated")
