<configuration>
	<include resource="org/springframework/boot/logging/logback/base.xml"/>
	<logger name="org.apache.kafka" level="ERROR"/>
	<logger name="org.springframework" level="WARN"/>
</configuration>
