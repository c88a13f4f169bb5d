import asyncio
import ssl
import subprocess
import urllib.request

import cluster
import grpc
import pytest
import trustme
from stand_ins import gateway, replica, run
from support import GLYPHPRESS

from glyphpress import key_files
from glyphpress.client import AsyncClient, Style
from glyphpress.errors import InvalidInputError
from glyphpress.gateway import keys
from glyphpress.runtime import calls, exposure
from glyphpress.runtime.settings import Settings
from glyphpress.v1 import glyph_service_pb2 as pb
from glyphpress.v1.impression_service_pb2 import ListImpressionsResponse


async def whose(_):
    return pb.GenerateGlyphsResponse(missing=calls.current().owner)


async def owner_at(address, metadata=None, **access):
    async with AsyncClient(address, **access) as client:
        try:
            asked = pb.GenerateGlyphsRequest(style=Style())
            return (await client.stub.GenerateGlyphs(asked, metadata=metadata)).missing
        except grpc.RpcError as error:
            return error.code().name


@run
async def test_keys_name_their_owner_have_limits_and_can_be_revoked(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "_REREAD_SECONDS", 0)
    file = tmp_path / "keys"
    shop, slow = (key_files.add(file, *entry, False, 0) for entry in (("shop", 99), ("slow", 2)))
    claim = [(calls.OWNER, "shop")]
    async with (
        replica(whose, token="shared") as inner,
        gateway(inner, keys=file, token="shared") as (address, _),
    ):
        assert await asyncio.to_thread(cluster.serves, address)
        for refused in (owner_at(address), owner_at(address, key="gp_0"), owner_at(inner, claim)):
            assert await refused == "UNAUTHENTICATED"
        assert await owner_at(address, [*claim, ("authorization", f"bearer {slow}")]) == "slow"
        assert await owner_at(address, key=slow) == "slow"
        assert await owner_at(address, key=slow) == "RESOURCE_EXHAUSTED"
        assert await owner_at(address, key=f"{shop}\r\n") == "shop"
        new = key_files.add(file, "shop", None, True, 0)
        assert await owner_at(address, key=shop) == "UNAUTHENTICATED"
        assert await owner_at(address, key=new) == "shop"
        assert new not in file.read_text()
        assert key_files.read(file)[key_files.digest(new)].rate == 99


@run
async def test_with_no_keys_a_caller_cannot_claim_an_owner():
    async with replica(whose) as inner, gateway(inner) as (address, _):
        assert await owner_at(address, [(calls.OWNER, "shop")]) == ""


@run
async def test_the_command_line_makes_a_key_and_uses_it_over_tls(tmp_path):
    authority, health = trustme.CA(), cluster.free_port()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "server.pem"
    )

    def command(*words):
        return asyncio.to_thread(
            subprocess.run, [*GLYPHPRESS, *words], capture_output=True, text=True
        )

    async def tags(_):
        return ListImpressionsResponse(tags=[{"name": calls.current().owner}])

    make = "key", "shop", "--keys", tmp_path / "keys"
    key = (await command(*make)).stdout.strip()
    assert "--replace" in (await command(*make)).stderr
    secured = {"keys": tmp_path / "keys", "tls_cert": pem, "tls_key": pem, "health_port": health}
    async with replica(tags) as inner, gateway(inner, **secured) as (address, studio):
        asking = "impressions", "--server", f"grpcs://{address}", "--tls-ca", ca
        assert (await command(*asking, "--key", key)).stdout.startswith("shop")
        assert "needs a key" in (await command(*asking)).stderr
        for plain in (address, f"grpcs://{address}"):  # in the clear, and with an unknown issuer
            assert await owner_at(plain, key=key) == "UNAVAILABLE"
        assert await owner_at(f"127.0.0.1:{health}", key=key) == "UNIMPLEMENTED"
        assert await asyncio.to_thread(cluster.serves, f"127.0.0.1:{health}", "liveness")
        trusting = ssl.create_default_context(cafile=ca)
        with await asyncio.to_thread(urllib.request.urlopen, studio, context=trusting) as page:
            assert studio.startswith("https:")
            assert page.status == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
@pytest.mark.parametrize(("is_gateway", "need"), [(True, "keys"), (False, "token")])
def test_beyond_loopback_a_server_needs_protection_or_to_be_told_it_has_none(
    host, is_gateway, need
):
    with pytest.raises(InvalidInputError, match=f"GLYPHPRESS_{need.upper()}"):
        exposure.check(Settings(host=host), is_gateway)
    for allowed in ({"host": host, need: "x"}, {"host": host, "no_keys": True}, {}):
        exposure.check(Settings(**allowed), is_gateway)


def test_a_file_of_keys_reads_as_editors_save_it_or_names_its_fault(tmp_path):
    file, line = tmp_path / "keys", f"shop\t{key_files.digest('k').upper()}  5"
    file.write_text(f"# keys\r\n\r\n {line} # till May\r\n", "utf-8-sig")
    assert key_files.read(file) == {key_files.digest("k"): ("shop", 5)}
    for wrong in ("shop gp_secret 5", line.replace("shop", "other")):
        file.write_text(f"{line}\n{wrong}")
        with pytest.raises(InvalidInputError, match="line 2") as refusal:
            key_files.read(file)
        assert "gp_secret" not in str(refusal.value)
