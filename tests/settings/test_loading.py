import base64
import os

import pytest

from middleware.settings import UserError, load


@pytest.fixture
def written(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("BORDEX_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)

    def write(text, encoding="utf-8"):
        (tmp_path / "bordex.toml").write_bytes(text.encode(encoding))

    return write


def test_flags_win_then_variables_then_the_file(written, monkeypatch):
    written(
        'method = "kld"\r\nmatching = "widen"\r\nprocesses = 2\r\n[profiles.a]\r\nfields = ["x"]\r\nlanguage = "other"',
        "utf-8-sig",
    )
    monkeypatch.setenv("BORDEX_METHOD", "rsv")
    monkeypatch.setenv("BORDEX_PROCESSES", "3")
    monkeypatch.setenv("BORDEX_UPSTREAM", "http://a:1/, http://b:2")
    settings = load(None, ["a:y", "a:z"], method="ig", processes=None)
    assert (settings.method, settings.processes, settings.matching) == ("ig", 3, "widen")
    assert settings.upstream == ("http://a:1", "http://b:2")
    assert (settings.profiles["a"].fields, settings.profiles["a"].language) == (("y", "z"), "other")


def test_the_most_specific_profile_applies(written):
    settings = load(None, ["logs-*:a", "logs-app-*:b", "logs-app-1:c"])
    names = ["logs-db", "logs-app-2", "logs-app-1", "logs-app-*"]
    assert [settings.profile_for(name).fields for name in names] == [("a",), ("b",), ("c",), ("b",)]
    assert settings.profile_for("log*") is None


def test_secrets_come_from_files_and_urls_and_are_never_shown(written, tmp_path):
    (tmp_path / "token").write_text("sesame\n")
    written(
        'admin_token_file = "token"\nupstream = "https://ann:hunter%32@es:9200"\nbroker = "redis://:sesame@r"'
    )
    settings = load()
    assert settings.admin_token.get_secret_value() == "sesame"
    assert (settings.upstream, settings.password.get_secret_value()) == (("https://es:9200",), "hunter2")
    assert "sesame" not in repr(settings) and "hunter" not in repr(settings)


def test_one_flag_can_list_several_nodes(written):
    settings = load(upstream=["http://ann:a,b@one:1,http://two:2", "http://three:3"])
    assert settings.upstream == ("http://one:1", "http://two:2", "http://three:3")
    assert settings.password.get_secret_value() == "a,b"


def test_a_cloud_id_names_the_cluster(written):
    cloud_id = "mine:" + base64.b64encode(b"cloud.example:443$abc$kibana").decode()
    assert load(cloud_id=cloud_id).upstream == ("https://abc.cloud.example:443",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deadline = 5", "deadline is not a setting; the nearest is deadline_ms"),
        ('pasword = "sesame"', "the nearest is password"),
        ('broker = "amqp://:sesame@r"', "broker: write it as a Redis URL"),
        ('upstream = "ann:sesame@es"', "upstream"),
        ('upstream = "http://ann:sesame@[es"', "upstream"),
        ('method = "rm"', "the nearest is 'rm3'"),
        ("processes = 0", "processes = 0: "),
        ("split = { off = 60, rm3 = 60 }", "more than 100"),
        ('[profiles.a]\nfeilds = ["x"]', "profiles.a.feilds is not a setting; the nearest is fields"),
        ('[profiles.a]\nmethod = "rm3"', "profiles.a.fields is missing"),
        ('[profiles.a]\nfields = ["t*"]', "without a pattern"),
        ('[profiles.a]\nfields = ["x"]\ntuning.term = 3', "the nearest is terms"),
        ('password_file = "absent"', "password_file = 'absent'"),
        ('ca_certs = "bordex.toml"', "no PEM certificate"),
        ("method = ", "bordex.toml is not TOML"),
    ],
)
def test_a_bad_file_gets_its_cause_named(written, text, message):
    written(text)
    with pytest.raises(UserError) as error:
        load()
    assert message in str(error.value) and "sesame" not in str(error.value)
