"""Verifies certificates against the roots that the operating system trusts."""

import ssl
import sys


def with_system_roots(context: ssl.SSLContext, ciphers: str | None) -> ssl.SSLContext:
    """Scrapy's context, or one like it that asks the system. python.org's Python on macOS has no roots."""
    # On Linux OpenSSL's roots are the system's, and truststore would read them again for each connection.
    paths = ssl.get_default_verify_paths()
    if context.verify_mode == ssl.CERT_NONE or (sys.platform == "linux" and (paths.cafile or paths.capath)):
        return context

    import truststore

    system = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    system.load_default_certs()  # SSL_CERT_FILE still adds to them
    system.minimum_version, system.maximum_version = context.minimum_version, context.maximum_version
    if ciphers:
        system.set_ciphers(ciphers)
    return system
