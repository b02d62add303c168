<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<parent>
		<groupId>io.tensorflux</groupId>
		<artifactId>tensorflux-parent</artifactId>
		<version>0.2.0</version>
	</parent>
	<artifactId>tensorflux-spring-boot-starter</artifactId>
	<description>The one dependency. Its web and actuator parts wake when the application has a web stack or Actuator.</description>

	<properties>
		<maven.javadoc.skip>true</maven.javadoc.skip>
		<maven.source.skip>true</maven.source.skip>
	</properties>

	<dependencies>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter</artifactId>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-spring-boot-autoconfigure</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-reactive</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-web</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-actuator</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-native</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-spring-boot3</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-storage</artifactId>
			<version>${project.version}</version>
		</dependency>
	</dependencies>
</project>
