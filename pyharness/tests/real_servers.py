"""MinIO and nginx on loopback, behind a proxy that delays and breaks their replies."""

import contextlib
import os
import socket
import socketserver
import subprocess
import threading
import time

import botocore.session
from dali_oracle import PEERS

KEY, SECRET = "the-tests", "a/secret+of/theirs"
BUSY = b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\n\r\n"


class _Relay(socketserver.StreamRequestHandler):
    """For requests without a body."""

    disable_nagle_algorithm = True

    def handle(self):
        with socket.create_connection(self.server.target) as real, real.makefile("rb") as replies:
            while request := head_of(self.rfile):
                fault = self.server.fault() if request.startswith(b"GET") else None
                if fault == "reset":
                    return
                if fault == 503:
                    self.wfile.write(BUSY)
                    continue
                real.sendall(request)
                reply = head_of(replies)
                if not request.startswith(b"HEAD"):
                    reply += replies.read(int(reply.partition(b"Content-Length:")[2].split()[0]))
                self.server.reply_sizes.append(len(reply))
                time.sleep(fault if isinstance(fault, float) else 0)
                self.wfile.write(reply[:-1] if fault == "short" else reply)
                if fault == "short":
                    return


def head_of(stream):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (line := stream.readline()):
        head += line
    return head


class _Proxy(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 256


def environment(url):
    """Keeps botocore from the user's files and from the metadata service."""
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ENDPOINT_URL_S3": url,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": "",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "*",
    }


def free_address():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()


@contextlib.contextmanager
def behind_proxy(command, target, **how):
    """Starts a server that listens at `target`. Gives the proxy, with its `url`, its `fault` to
    set, its `reply_sizes`, and the server's `process`."""
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, **how) as process,
        _Proxy(("127.0.0.1", 0), _Relay) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            proxy.url = f"http://127.0.0.1:{proxy.server_address[1]}"
            proxy.target, proxy.process = target, process
            proxy.fault, proxy.reply_sizes = lambda: None, []
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(target):
                    break
                time.sleep(0.05)
            yield proxy
        finally:
            proxy.shutdown()
            process.kill()


def nginx(folder):
    """Serves the folder, as behind_proxy()."""
    target = free_address()
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (folder / "nginx.conf").write_text(
        "user root root; " * (os.geteuid() == 0)
        + "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
        + "".join(f"{kind}_temp_path .; " for kind in kinds)
        + f"server {{ listen 127.0.0.1:{target[1]}; root .; keepalive_requests 1000000; }} }}"
    )
    program = PEERS.parents[1] / "sbin/nginx"
    return behind_proxy([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], target)


@contextlib.contextmanager
def minio(folder, setenv):
    """As behind_proxy(), with the server's `real_url` and `client(service)` too. `setenv` is given
    the environment."""
    target = free_address()
    real_url = f"http://127.0.0.1:{target[1]}"
    for name, value in environment(real_url).items():
        setenv(name, value)
    settings = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder)}
    settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [
        PEERS.parent / "minio",
        "server",
        "--quiet",
        "--address",
        real_url[7:],
        folder / "s3",
    ]
    with behind_proxy(command, target, cwd=folder, env=settings) as proxy:
        session = botocore.session.get_session()
        proxy.client = lambda service: session.create_client(service, endpoint_url=real_url)
        proxy.real_url = real_url
        proxy.client("s3").list_buckets()  # It tries again while the server is starting.
        yield proxy
