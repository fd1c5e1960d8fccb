"""Real proxies on loopback: HTTP with CONNECT, and SOCKS5 by RFC 1928 and RFC 1929."""

import base64
import select
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import quote, urlsplit


class Proxy(ThreadingTCPServer):
    """It alone knows the names in `names`, and connects to nothing beyond loopback."""

    daemon_threads = True

    def __init__(self, scheme, user=None, password=None):
        super().__init__(("127.0.0.1", 0), {"http": _Http, "socks5": _Socks}[scheme])
        self.login, self.names, self.asked = user and (user, password), {}, []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        credentials = f"{user}:{quote(password, safe='')}@" if user else ""
        self.url = f"{scheme}://{credentials}{self.address}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def connect(self, host, port):
        self.asked.append(host)
        if (address := self.names.get(host, host)).startswith("127."):
            with suppress(OSError):
                return socket.create_connection((address, port))
        return None

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def relay(self, far):
        other = {self.connection: far, far: self.connection}
        with far, suppress(OSError):
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class _Http(_Handler):
    def handle(self):
        method, target, _ = self.rfile.readline().decode().split()
        lines = list(iter(self.rfile.readline, b"\r\n"))
        given = [line.split()[-1] for line in lines if line.lower().startswith(b"proxy-authorization")]
        if self.server.login and given != [base64.b64encode(":".join(self.server.login).encode())]:
            return self.answer('407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="proxy"')
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if not (far := self.server.connect(url.hostname, url.port)):
            return self.answer("502 Bad Gateway")
        if method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            return self.relay(far)
        kept = b"".join(line for line in lines if not line.lower().startswith(b"proxy-"))
        path = target.split(url.netloc, 1)[1]
        far.sendall(f"{method} {path} HTTP/1.1\r\nConnection: close\r\n".encode() + kept + b"\r\n")
        far.sendall(self.rfile.read(size) if (size := _length(lines)) else b"")
        with far, far.makefile("rb") as answer:
            return self.wfile.write(answer.read().replace(b"\r\n", b"\r\nConnection: close\r\n", 1))

    def answer(self, status):
        self.wfile.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())


def _length(lines):
    return sum(int(line.split()[-1]) for line in lines if line.lower().startswith(b"content-length"))


class _Socks(_Handler):
    def handle(self):
        if self.read(1) != b"\5":
            return None
        method = 2 if self.server.login else 0
        if method not in self.counted():
            return self.wfile.write(b"\5\xff")
        self.wfile.write(bytes([5, method]))
        if self.server.login:
            self.read(1)
            is_right = (self.counted().decode(), self.counted().decode()) == self.server.login
            self.wfile.write(bytes([1, not is_right]))
            if not is_right:
                return None
        host = self.counted().decode() if self.read(4)[3] == 3 else socket.inet_ntoa(self.read(4))
        far = self.server.connect(host, int.from_bytes(self.read(2)))
        self.wfile.write(bytes([5, 0 if far else 4, 0, 1, *bytes(6)]))
        return far and self.relay(far)

    def read(self, size):
        return self.connection.recv(size, socket.MSG_WAITALL)

    def counted(self):
        return self.read(self.read(1)[0])
