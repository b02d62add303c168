"""Stages a release in a copy of the checkout, and checks it. Usage: check_release.py NEW_FOLDER

The checkout must hold a build with -Pfull. The copy, built in another place, time zone and language, must have the same bytes.
"""

import hashlib
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from xml.etree import ElementTree

CHECKOUT = pathlib.Path(__file__).resolve().parent.parent
REQUIRED = ("groupId", "artifactId", "version", "name", "description", "url", "licenses/license/name", "licenses/license/url",
            "developers/developer/name", "scm/url", "scm/connection", "scm/developerConnection")


def texts(pom: pathlib.Path, path: str) -> list[str]:
    return [element.text for element in ElementTree.parse(pom).findall(path, {"": "http://maven.apache.org/POM/4.0.0"})]


def entries(jar: pathlib.Path) -> list[str]:
    with zipfile.ZipFile(jar) as archive:
        return archive.namelist()


def check_pom(pom: pathlib.Path, address: str) -> None:
    for path in REQUIRED:
        assert any(texts(pom, path)), f"{pom} has no {path}."
    assert texts(pom, "url") == texts(pom, "scm/url") == [address], f"{pom} has another address."
    assert not texts(pom, "parent") and "${" not in pom.read_text("utf-8").replace("${project.version}", ""), f"{pom} does not stand alone."
    assert "test" not in texts(pom, ".//scope"), f"{pom} has dependencies of our tests."


def check_artifact(folder: pathlib.Path, address: str) -> None:
    file = lambda ending: folder / f"{folder.parent.name}-{folder.name}{ending}"
    check_pom(file(".pom"), address)
    files = [file(".pom")]
    if texts(file(".pom"), "packaging") != ["pom"]:
        files += [file(".jar"), file("-sources.jar"), file("-javadoc.jar"), *folder.glob("*-bundle.jar")]
        classes, sources = entries(file(".jar")), entries(file("-sources.jar"))
        assert "META-INF/LICENSE" in classes and "META-INF/LICENSE" in sources, f"A jar in {folder} has no licence."
        for name in classes:
            if name.endswith(".class") and "$" not in name and "/internal/" not in name:
                assert name.removesuffix(".class") + ".java" in sources, f"{folder} has no source of {name}."
    digests = ("md5", "sha1", "sha256", "sha512")
    expected = {each.name + ending for each in files for ending in ("", ".asc", *(f".{digest}" for digest in digests))}
    assert set(os.listdir(folder)) == expected, f"{folder} differs in {set(os.listdir(folder)) ^ expected}."
    for each in files:
        for digest in digests:
            assert pathlib.Path(f"{each}.{digest}").read_text("utf-8").strip() == hashlib.new(digest, each.read_bytes()).hexdigest(), each
        subprocess.run(["gpg", "--verify", f"{each}.asc", each], check=True, capture_output=True)


def check_staging(group: pathlib.Path) -> None:
    bom = next(group.glob("tensorflux-bom/*/*.pom"))
    listed = texts(bom, "dependencyManagement/dependencies/dependency/artifactId")
    assert sorted(os.listdir(group)) == sorted([*listed, "tensorflux-bom"]), "The BOM must list just what is staged."
    for folder in group.glob("*/*"):
        check_artifact(folder, texts(CHECKOUT / "pom.xml", "properties/tensorflux.url")[0])
    assert "io/tensorflux/Tensor.html" in entries(next(group.glob("tensorflux-api/*/*-javadoc.jar"))), "The API has no Javadoc."


def check_same_bytes(copy: pathlib.Path) -> None:
    built = [file.relative_to(copy) for file in copy.glob("**/target/*") if file.suffix in (".jar", ".pom") and not file.name.endswith("-tests.jar")]
    different = [str(file) for file in built if (copy / file).read_bytes() != (CHECKOUT / file).read_bytes()]
    assert built and not different, f"Two builds differ in {different}."


def check_sbom(server: pathlib.Path) -> None:
    with zipfile.ZipFile(server) as jar:
        held = {hashlib.sha256(jar.read(name)).hexdigest(): name for name in jar.namelist() if name.endswith(".jar")}
        components = json.loads(jar.read("META-INF/sbom/application.cdx.json"))["components"]
    listed = {digest["content"]: each["name"] for each in components for digest in each["hashes"] if digest["alg"] == "SHA-256"}
    missed = [held[digest] for digest in held.keys() - listed.keys()]
    # Spring Boot leaves its starters out of the jar, since they hold no code.
    absent = [listed[digest] for digest in listed.keys() - held.keys() if not listed[digest].startswith("spring-boot-starter")]
    assert held and not missed and not absent, f"The SBOM misses {missed}, and the jar lacks {absent}."


def main() -> None:
    copy = pathlib.Path(sys.argv[1]).resolve()
    shutil.copytree(CHECKOUT, copy, symlinks=True, ignore=shutil.ignore_patterns("target", ".git"), copy_function=shutil.copy)
    with tempfile.TemporaryDirectory() as keys:
        os.environ.update(GNUPGHOME=keys, TZ="Pacific/Chatham", MAVEN_OPTS=os.environ.get("MAVEN_OPTS", "") + " -Duser.language=de")
        try:
            subprocess.run(["gpg", "--batch", "--passphrase", "", "--quick-generate-key", "throw-away", "ed25519"], check=True, capture_output=True)
            subprocess.run([copy / ".ci/stage", "throw-away"], check=True, umask=0o002)
            check_staging(copy / "target/staging/io/tensorflux")
        finally:
            subprocess.run(["gpgconf", "--kill", "all"])
    check_sbom(copy / "server/target/tensorflux-server.jar")
    check_same_bytes(copy)
    print("The release meets Maven Central's rules, its SBOM is true, and two builds are the same.")


if __name__ == "__main__":
    main()
