package io.tensorflux.actuator.internal;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

import static org.assertj.core.api.Assertions.assertThat;

class WaterfallTests {

	private static final String ROUTE = "models/m/waterfall?explanation=";

	@AutoClose
	private final MonitoredApplication app = new MonitoredApplication();

	@Test
	void barsLeadFromTheBaselineToTheAnswerAndTextStaysText() throws Exception {
		MonitoredApplication.Reply reply = this.app.get(ROUTE + """
				{"explanations": [{"value": 1, "baseline_value": 0, "output": "<b>", "version": 7, \
				"attributions": {"<script>\\u0000%s": -1, "amount": 2}, "errors": {"amount": 0.02}}]}""")
			.is(200, "&lt;script&gt;?%s", "&lt;b&gt; of &#39;m&#39; version 7", "+2.00 \u00B1 0.02");
		assertThat(reply.svgElements("script").getLength()).isZero();
		NodeList bars = reply.svgElements("rect");
		assertThat(IntStream.range(1, bars.getLength())
			.mapToObj(i -> (Element) bars.item(i))
			.map(bar -> bar.getAttribute("class") + " " + bar.getAttribute("x") + " " + bar.getAttribute("width")))
			.containsExactly("total 199.0 2.0", "up 199.0 372.0", "down 384.0 187.0", "total 384.0 2.0");
	}

	@Test
	void theWeakestFeaturesShareABar() {
		String features = IntStream.rangeClosed(1, 20)
			.mapToObj(i -> "\"f" + i + "\":" + i)
			.collect(Collectors.joining(","));
		this.app.get(ROUTE + "{\"value\":210,\"baseline_value\":0,\"attributions\":{" + features + "}}")
			.is(200, ">f9<", ">8 others<", ">+36.0<");
	}

	@Test
	void smallAndLargeNumbersHaveNoExponent() {
		this.app.get(ROUTE + "{\"value\":250000,\"baseline_value\":2e-7,\"attributions\":{\"a\":250000,\"b\":-2e-7}}")
			.is(200, ">0.0000002000<", ">+250000<", ">-0.000000200<", ">250000<");
	}

	@ParameterizedTest
	@ValueSource(strings = { "", "{", "[]", "{\"explanations\":[]}", "{\"value\":1e999,\"baseline_value\":0}",
			"{\"value\":1,\"baseline_value\":0,\"attributions\":{\"a\":\"b\"}}" })
	void whatIsNoExplanationIsRefused(String json) {
		this.app.get(ROUTE + json).is(400, "Pass a reply of :explain");
	}

}
