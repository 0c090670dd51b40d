"""Whole processes, which only the environment tells about Kiln."""

import os
import pty
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import redis

PROGRAM = Path(__file__).parent / "Inputs" / "program.py"
REPORT = "import sys; print('kiln' in sys.modules, hasattr(triton.JITFunction, 'device_caches'))"


def run(*arguments, **variables):
    environment = {**os.environ, **variables}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


class Test(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check(self, done, output):
        self.assertEqual(done.stdout.strip(), output, done.stderr)

    def test_the_variable_alone_decides(self):
        self.check(run("-c", f"import triton; {REPORT}"), "False False")
        self.check(run("-c", f"import triton; {REPORT}", KILN="0"), "True False")
        self.check(run("-c", f"import triton; {REPORT}", KILN="1"), "True True")

    def test_kiln_may_be_called_before_triton_is_imported(self):
        path = str(self.folder / "out")
        for call in (
            f"record({path!r}, targets=['sm_90a'])",
            f"capture({path!r}).__enter__()",
            "enable()",
        ):
            program = f"import kiln, os; held = kiln.{call}; import triton; {REPORT}; os._exit(0)"
            self.check(run("-uc", program, KILN="1"), "True True")

    def test_a_triton_without_plugins_is_named(self):
        (self.folder / "triton.py").write_text("__version__ = '3.1.0'")
        package = Path(run("-c", "import kiln; print(kiln.__path__[0])").stdout.strip())
        program = f"import site; site.addsitedir({str(package.parent)!r}); import triton"
        path = os.pathsep.join([str(self.folder), str(package.parent)])
        for strict in 0, 1:
            done = run("-c", program, KILN="1", KILN_STRICT=str(strict), PYTHONPATH=path)
            self.assertRegex(done.stderr, "triton 3.6 to 3.9 .* but this is triton 3.1.0")
            self.assertEqual(done.returncode, strict)

    def start_redis(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        program = Path(sys.executable).with_name("redis-server")
        command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        server = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        while server.poll() is None:
            try:
                redis.Redis("127.0.0.1", port).ping()
                return port
            except redis.ConnectionError:
                time.sleep(0.05)
        raise AssertionError("redis-server did not start")

    def test_redis_serves_a_second_machine(self):
        fleet = {
            "KILN": "1",
            "TRITON_CACHE_MANAGER": "triton.runtime.cache:RemoteCacheManager",
            "TRITON_REMOTE_CACHE_BACKEND": "triton.runtime.cache:RedisRemoteCacheBackend",
            "TRITON_REDIS_HOST": "127.0.0.1",
            "TRITON_REDIS_PORT": str(self.start_redis()),
        }
        for machine, output in ("first", "Kiln Kiln Kiln compiled=2"), ("next", "Kiln compiled=0"):
            self.check(run(PROGRAM, TRITON_CACHE_DIR=str(self.folder / machine), **fleet), output)

    def test_progress_shows_only_on_a_terminal(self):
        program = """if True:
            import sys
            from kiln import _progress
            _progress.PATIENCE_SECONDS = 0
            with _progress.show_progress("compiling k"):
                sys.stdin.readline()"""
        command, environment = [sys.executable, "-c", program], {**os.environ, "TERM": "xterm"}
        done = subprocess.run(command, input=b"\n", capture_output=True, env=environment)
        self.assertEqual(done.stderr, b"")
        ours, theirs = pty.openpty()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs, env=environment):
            self.assertRegex(os.read(ours, 1000), rb"kiln: \d+ s, compiling k")
        self.assertTrue(os.read(ours, 1 << 16).endswith(b"\r\x1b[K"))


if __name__ == "__main__":
    unittest.main()
