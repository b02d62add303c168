<configuration>
	<appender name="out" class="ch.qos.logback.core.ConsoleAppender">
		<encoder>
			<pattern>%d %level %logger %msg%n</pattern>
		</encoder>
	</appender>
	<root level="ERROR">
		<appender-ref ref="out"/>
	</root>
</configuration>
