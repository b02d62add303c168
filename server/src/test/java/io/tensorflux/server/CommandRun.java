package io.tensorflux.server;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** What came of running a command in this JVM. */
record CommandRun(int status, String out, String errors) {

	static CommandRun of(String command, Object... arguments) {
		StringWriter out = new StringWriter();
		StringWriter errors = new StringWriter();
		int status = ModelCommand.execute(
				ModelCommand.named(command).orElseThrow().setOut(new PrintWriter(out)).setErr(new PrintWriter(errors)),
				Stream.of(arguments).map(String::valueOf).toList());
		return new CommandRun(status, out.toString(), errors.toString());
	}

	CommandRun endsWith(int expected) {
		assertThat(this.status).as(this.out + this.errors).isEqualTo(expected);
		return this;
	}

}
