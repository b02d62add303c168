<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<parent>
		<groupId>io.tensorflux</groupId>
		<artifactId>tensorflux-parent</artifactId>
		<version>0.2.0</version>
		<relativePath>../../pom.xml</relativePath>
	</parent>
	<artifactId>tensorflux-tracing</artifactId>
	<name>${project.artifactId}</name>
	<description>Traces Java code into graphs, with gradients, variables and exports</description>

	<properties>
		<!-- Most of the time goes to preparing graphs, which TensorFlow does on one thread. -->
		<forkCount>2</forkCount>
	</properties>

	<dependencies>
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-tensorflow</artifactId>
			<version>${project.version}</version>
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
		<dependency>
			<groupId>io.tensorflux</groupId>
			<artifactId>tensorflux-tensorflow</artifactId>
			<version>${project.version}</version>
			<type>test-jar</type>
			<scope>test</scope>
		</dependency>
	</dependencies>

	<build>
		<plugins>
			<!-- The tests of training use the same base class. -->
			<plugin>
				<artifactId>maven-jar-plugin</artifactId>
				<executions>
					<execution>
						<goals>
							<goal>test-jar</goal>
						</goals>
					</execution>
				</executions>
			</plugin>
		</plugins>
	</build>
	<profiles>
		<!-- oneDNN is on only for bfloat16, and is chosen for a whole process. So these tests run once more, with it. -->
		<profile>
			<id>onednn</id>
			<activation>
				<os>
					<name>linux</name>
					<arch>amd64</arch>
				</os>
				<property>
					<name>!test</name>
				</property>
			</activation>
			<build>
				<plugins>
					<plugin>
						<artifactId>maven-surefire-plugin</artifactId>
						<executions>
							<execution>
								<id>onednn</id>
								<goals>
									<goal>test</goal>
								</goals>
								<configuration>
									<groups>kernels</groups>
									<reportNameSuffix>onednn</reportNameSuffix>
									<environmentVariables>
										<TF_ENABLE_ONEDNN_OPTS>1</TF_ENABLE_ONEDNN_OPTS>
									</environmentVariables>
								</configuration>
							</execution>
						</executions>
					</plugin>
				</plugins>
			</build>
		</profile>
	</profiles>
</project>
