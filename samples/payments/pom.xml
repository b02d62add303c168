<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<groupId>com.example</groupId>
	<artifactId>payments</artifactId>
	<version>1</version>
	<description>A service with types of its own, which builds on Spring Boot 3.5 and 4</description>

	<properties>
		<boot.version>4.2.0</boot.version>
		<!-- web or webflux -->
		<stack>web</stack>
		<!-- A further folder of tests, since each Spring Boot has its web slices in other packages. -->
		<slices>none</slices>
		<maven.compiler.release>17</maven.compiler.release>
		<maven.compiler.parameters>true</maven.compiler.parameters>
		<project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
	</properties>

	<dependencyManagement>
		<dependencies>
			<dependency>
				<groupId>org.springframework.boot</groupId>
				<artifactId>spring-boot-dependencies</artifactId>
				<version>${boot.version}</version>
				<type>pom</type>
				<scope>import</scope>
			</dependency>
			<dependency>
				<groupId>io.tensorflux</groupId>
				<artifactId>tensorflux-bom</artifactId>
				<version>0.2.0</version>
				<type>pom</type>
				<scope>import</scope>
			</dependency>
		</dependencies>
	</dependencyManagement>

	<dependencies>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-spring-boot-starter</artifactId>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-graph-drawing</artifactId>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-${stack}</artifactId>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-actuator</artifactId>
		</dependency>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-spring-boot-starter-test</artifactId>
			<scope>test</scope>
		</dependency>
	</dependencies>

	<build>
		<plugins>
			<plugin>
				<artifactId>maven-compiler-plugin</artifactId>
				<version>3.16.0</version>
				<executions>
					<execution>
						<id>default-testCompile</id>
						<configuration>
							<compileSourceRoots>
								<root>${project.basedir}/src/test/java</root>
								<root>${project.basedir}/src/test/${slices}</root>
							</compileSourceRoots>
						</configuration>
					</execution>
				</executions>
			</plugin>
			<plugin>
				<artifactId>maven-surefire-plugin</artifactId>
				<version>3.6.1</version>
				<executions>
					<!-- The tests with fakes and mocks run once more, without TensorFlow's native library. -->
					<execution>
						<id>without-tensorflow</id>
						<goals>
							<goal>test</goal>
						</goals>
						<configuration>
							<includes>
								<include>Fake*</include>
								<include>Mock*</include>
							</includes>
							<classpathDependencyExcludes>org.tensorflow:tensorflow-core-native:jar:linux-x86_64</classpathDependencyExcludes>
						</configuration>
					</execution>
				</executions>
			</plugin>
		</plugins>
	</build>
</project>
