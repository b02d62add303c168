<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<parent>
		<groupId>io.tensorflux</groupId>
		<artifactId>tensorflux-parent</artifactId>
		<version>0.2.0</version>
		<relativePath>../../pom.xml</relativePath>
	</parent>
	<artifactId>tensorflux-spring-boot-starter-test</artifactId>
	<description>A test slice, assertions for tensors, and fake models</description>

	<dependencies>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-spring-boot-starter</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-test</artifactId>
		</dependency>
		<dependency>
			<groupId>org.junit.jupiter</groupId>
			<artifactId>junit-jupiter</artifactId>
			<scope>compile</scope>
		</dependency>
		<dependency>
			<groupId>org.assertj</groupId>
			<artifactId>assertj-core</artifactId>
			<scope>compile</scope>
		</dependency>
	</dependencies>
</project>
