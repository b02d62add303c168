<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<parent>
		<groupId>io.tensorflux</groupId>
		<artifactId>tensorflux-parent</artifactId>
		<version>0.1.0</version>
	</parent>
	<artifactId>tensorflux-server</artifactId>
	<description>A ready model server</description>

	<properties>
		<maven.install.skip>true</maven.install.skip>
		<maven.deploy.skip>true</maven.deploy.skip>
		<maven.javadoc.skip>true</maven.javadoc.skip>
		<!-- -Dserver.stack=webmvc -Dserver.jar=NAME builds the same server on Spring MVC. -->
		<server.stack>webflux</server.stack>
		<server.jar>tensorflux-server</server.jar>
	</properties>

	<dependencies>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-spring-boot-starter</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-${server.stack}</artifactId>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-actuator</artifactId>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-test</artifactId>
			<scope>test</scope>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-kafka</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.micrometer</groupId>
			<artifactId>micrometer-registry-prometheus</artifactId>
			<scope>runtime</scope>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-graph-drawing</artifactId>
			<version>${project.version}</version>
		</dependency>
	</dependencies>

	<build>
		<finalName>${server.jar}</finalName>
		<plugins>
			<plugin>
				<groupId>io.github.ascopes</groupId>
				<artifactId>protobuf-maven-plugin</artifactId>
			</plugin>
			<plugin>
				<groupId>org.springframework.boot</groupId>
				<artifactId>spring-boot-maven-plugin</artifactId>
			</plugin>
		</plugins>
	</build>
</project>
