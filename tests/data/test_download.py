import pytest

from support import Refused, sample, serving


def test_a_url_is_fetched_once_and_must_match_its_checksum(project):
    requests = []
    with serving(sample().to_csv(index=False).encode(), lambda: requests.append(1)) as address:
        source = {"path": None, **address}
        assert project.fit(None, "y ~ a", source)["n"] == 80
        assert project.fit(None, "y ~ a", source | {"filter": "hit == 1"})["n"] < 80
        assert len(requests) == 1
        with pytest.raises(Refused, match=f"has the sha256 {address['sha256']}"):
            project.fit(None, "y ~ a", source | {"sha256": "f" * 64})
