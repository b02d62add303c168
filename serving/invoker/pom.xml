<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<parent>
		<groupId>io.tensorflux</groupId>
		<artifactId>tensorflux-parent</artifactId>
		<version>0.2.0</version>
		<relativePath>../../pom.xml</relativePath>
	</parent>
	<artifactId>tensorflux-serving</artifactId>
	<description>The repository of models, and the one way to call them</description>

	<dependencies>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-engine</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>tools.jackson.core</groupId>
			<artifactId>jackson-core</artifactId>
		</dependency>
		<dependency>
			<groupId>io.micrometer</groupId>
			<artifactId>micrometer-observation</artifactId>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-native</artifactId>
			<version>${project.version}</version>
			<scope>test</scope>
		</dependency>
		<dependency>
			<groupId>tools.jackson.core</groupId>
			<artifactId>jackson-databind</artifactId>
			<scope>test</scope>
		</dependency>
	</dependencies>
	<build>
		<plugins>
			<plugin>
				<groupId>io.github.ascopes</groupId>
				<artifactId>protobuf-maven-plugin</artifactId>
			</plugin>
		</plugins>
	</build>
</project>
