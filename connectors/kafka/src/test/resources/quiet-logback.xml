<configuration>
	<appender name="out" class="ch.qos.logback.core.ConsoleAppender">
		<encoder>
			<pattern>%d %level %logger %msg%n</pattern>
		</encoder>
	</appender>
	<!-- Broker.restart waits for a line from this logger. -->
	<logger name="org.apache.kafka.controller.ReplicationControlManager" level="INFO"/>
	<root level="ERROR">
		<appender-ref ref="out"/>
	</root>
</configuration>
