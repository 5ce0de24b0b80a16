"""Nothing phones home. In a network that has only loopback, strace records every attempt, even one that fails."""

import os
import re
import shutil
import sys
from ipaddress import ip_address

import pytest

from tests.proof.namespaces import isolated_command, run
from trident.index.embedder import model_folder
from trident.runtime.deployments import load_deployments
from trident.telemetry import SWITCHES

TRACED = """
ip link set lo up
strace --follow-forks --seccomp-bpf --quiet=all --trace=connect,sendto,sendmsg,sendmmsg --signal=none \
    --string-limit=0 --output="$1/trace" "$2" -m tests.proof.every_flow "$1"
"""
ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')
RESOLVERS = ("systemd/resolve", "avahi-daemon")  # they take look-ups on a Unix socket
DNS_PORT = 53


def leaves_the_machine(call):
    addresses = [(int(port), ip_address(host.removeprefix("::ffff:"))) for port, host in ADDRESS.findall(call)]
    beyond = any(port == DNS_PORT or not host.is_loopback for port, host in addresses)
    return beyond or any(resolver in call for resolver in RESOLVERS)


@pytest.mark.parametrize(
    ("address", "leaves"),
    [
        ('sin_port=htons(4217), sin_addr=inet_addr("127.0.0.1")', False),
        ('sin_port=htons(53), sin_addr=inet_addr("127.0.0.53")', True),
        ('sin_port=htons(443), sin_addr=inet_addr("192.0.2.1")', True),
        ('sin6_port=htons(443), sin6_flowinfo=htonl(0), inet_pton(AF_INET6, "2001:db8::1", &sin6_addr)', True),
        ('sun_path="/run/systemd/resolve/io.systemd.Resolve"', True),
    ],
)
def test_a_line_of_the_trace_is_read_rightly(address, leaves):
    assert leaves_the_machine(f"71 connect(3, {{{address}}}, 16) = -1") is leaves


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("strace") and shutil.which("ip")), reason="needs strace and ip")
def test_every_flow_stays_on_loopback(home, tmp_path):
    model_folder()
    # A proxy on loopback would hide an attempt, and Trident must set its switches itself.
    hiding = {name for name in os.environ if name.lower().endswith("_proxy") or name in (*SWITCHES, "HF_HUB_OFFLINE")}
    environment = {name: value for name, value in os.environ.items() if name not in hiding}
    output = run(isolated_command("--net", TRACED, tmp_path, sys.executable), env=environment)
    calls = (tmp_path / "trace").read_text().splitlines()
    assert [call for call in calls if leaves_the_machine(call)] == []
    assert any(ADDRESS.search(call) for call in calls), "the trace lacks even the calls to Prefect"
    assert [name for name in load_deployments(home) if f"{name} []" not in output.splitlines()] == [], output
