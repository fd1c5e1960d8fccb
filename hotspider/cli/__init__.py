"""The `hotspider` command."""
