<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<parent>
		<groupId>io.tensorflux</groupId>
		<artifactId>tensorflux-parent</artifactId>
		<version>0.2.0</version>
	</parent>
	<artifactId>tensorflux-engine</artifactId>
	<name>${project.artifactId}</name>
	<description>All parts of the engine, as one dependency</description>

	<dependencies>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-onnx</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-tracing</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-training</artifactId>
			<version>${project.version}</version>
		</dependency>
		<!-- Maven takes the nearest version, and TensorFlow's own is too old for our messages. -->
		<dependency>
			<groupId>com.google.protobuf</groupId>
			<artifactId>protobuf-java</artifactId>
		</dependency>
	</dependencies>
</project>
