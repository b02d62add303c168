"""Follows docs/tutorial.md in an empty folder, with the installed jars. It needs a Python with TensorFlow.

In a console block, "..." stands for any text.
"""

import pathlib
import re
import socket
import subprocess
import sys
import tempfile
import time

CHECKOUT = pathlib.Path(__file__).resolve().parent.parent

# What the tutorial has its reader fetch from Spring Initializr.
POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
<modelVersion>4.0.0</modelVersion>
<parent><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-parent</artifactId><version>{boot}</version></parent>
<groupId>com.example</groupId><artifactId>delivery</artifactId><version>1</version>
<dependencies>
<dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-webmvc</artifactId></dependency>
<dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-actuator</artifactId></dependency>
<dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-test</artifactId><scope>test</scope></dependency>
{added}
</dependencies>
<build><plugins><plugin><groupId>org.springframework.boot</groupId><artifactId>spring-boot-maven-plugin</artifactId></plugin></plugins></build>
</project>"""
APPLICATION = """package com.example;
@org.springframework.boot.autoconfigure.SpringBootApplication
public class Application {
    public static void main(String[] args) { org.springframework.boot.SpringApplication.run(Application.class, args); }
}"""


def write(file: pathlib.Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")


def build(project: pathlib.Path, page: str) -> None:
    block = lambda language: re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]
    subprocess.run([sys.executable, "-c", block("python")], cwd=project, check=True, stdout=subprocess.DEVNULL)
    boot = re.search(r"<version>(.*?)</version>", (CHECKOUT / "pom.xml").read_text("utf-8"))[1]
    write(project / "pom.xml", POM.format(boot=boot, added=block("xml")))
    write(project / "src/main/java/com/example/Application.java", APPLICATION)
    files = re.findall(r"`(src/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL)
    assert len(files) == page.count("```java") + page.count("```properties"), "A block of the tutorial names no file."
    for name, text in files:
        write(project / name, text)
    subprocess.run([CHECKOUT / "mvnw", "-B", "-ntp", "-q", "-f", project / "pom.xml", "package"], cwd=CHECKOUT, check=True)
    assert "Tests run: 1, Failures: 0" in next(project.glob("target/surefire-reports/*.txt")).read_text("utf-8")


def ask(project: pathlib.Path, page: str, port: int) -> None:
    for console in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)?)", console, re.MULTILINE):
            printed = subprocess.run(command.replace("localhost:8080", f"127.0.0.1:{port}"), shell=True, cwd=project, check=True, capture_output=True, text=True).stdout
            assert re.fullmatch(".*".join(map(re.escape, expected.strip().split("..."))), printed.strip()), f"{command} printed {printed}"


def main() -> None:
    page = (CHECKOUT / "docs/tutorial.md").read_text("utf-8")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        project = pathlib.Path(scratch)
        build(project, page)
        log = project / "log"
        service = subprocess.Popen(["java", "-jar", "target/delivery-1.jar", "--server.address=127.0.0.1", f"--server.port={port}"], cwd=project, stdout=log.open("w"))
        try:
            deadline = time.monotonic() + 120
            while "Started Application" not in log.read_text("utf-8"):
                assert service.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
                time.sleep(0.2)
            ask(project, page, port)
        finally:
            service.terminate()
            service.wait()
    print("The tutorial works.")


if __name__ == "__main__":
    main()
