package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Servers on loopback, where {@code /STATUS?ADDRESS} redirects to that address. */
class WebArchiveTests {

	private final SSLSocketFactory usual = HttpsURLConnection.getDefaultSSLSocketFactory();

	private final List<HttpServer> servers = new CopyOnWriteArrayList<>();

	private final AtomicInteger requests = new AtomicInteger();

	private String plain;

	private String secure;

	@BeforeEach
	void start() throws Exception {
		HttpsURLConnection.setDefaultSSLSocketFactory(LoopbackTls.context().getSocketFactory());
		this.plain = startPlain();
		this.secure = "https://" + start(LoopbackTls.server());
	}

	@AfterEach
	void stop() {
		HttpsURLConnection.setDefaultSSLSocketFactory(this.usual);
		this.servers.forEach(server -> server.stop(0));
	}

	@ParameterizedTest
	@ValueSource(ints = { 301, 302, 303, 307, 308 })
	void eachRedirectIsFollowedAlsoToHttps(int status) throws IOException {
		assertThat(read(this.plain + "/" + status + "?/" + status + "?" + this.secure + "/file")).isEqualTo("PK null");
	}

	@Test
	void aPasswordGoesOnlyToItsOwnServer() throws IOException {
		String redirect = this.plain.replace("//", "//me:pw@") + "/308?";
		assertThat(List.of(read(redirect + "/file"), read(redirect + this.secure + "/file")))
			.containsOnly("PK Basic bWU6cHc=");
		assertThat(List.of(read(redirect + this.secure.replace("127.0.0.1", "localhost") + "/file"),
				read(redirect + startPlain() + "/file")))
			.containsOnly("PK null");
	}

	@Test
	void noRedirectLeavesHttpsOrTheWebOrGoesOnForEver() {
		for (String address : List.of(this.secure + "/302?" + this.plain + "/file?secret",
				this.plain + "/302?" + this.secure + "/302?" + this.plain + "/file",
				this.plain + "/302?file:pom.xml")) {
			assertThatThrownBy(() -> read(address)).hasMessage("the server redirects to an address that is not https");
		}
		assertThatThrownBy(() -> read(this.plain + "/circle")).hasMessageContaining("circle");
	}

	@Test
	void aBusyServerIsAskedAgain() throws IOException {
		assertThat(read(this.plain + "/busy")).isEqualTo("PK null");
		assertThat(this.requests).hasValue(3);
	}

	@Test
	void aHubIsAskedForItsArchiveAndAPageIsNamedAsOne() throws IOException {
		assertThat(open(this.plain + "/hub/words/4/").list()).singleElement()
			.satisfies(archive -> assertThat(archive.key()).isEqualTo("4.zip"));
		assertThatThrownBy(open(this.plain + "/hub/words")::list).hasMessageContaining("web page");
	}

	@ParameterizedTest
	@CsvSource({ "https://tfhub.dev/google/nnlm-en-dim50/2, ?tf-hub-format=compressed",
			"https://tfhub.dev/google/nnlm-en-dim50/2?hl=de, &tf-hub-format=compressed",
			"https://tfhub.dev/google/nnlm-en-dim50/2?tf-hub-format=compressed, ''",
			"https://www.kaggle.com/models/google/nnlm/TensorFlow2/en-dim50/1?tfhub-redirect=true, &tf-hub-format=compressed",
			"https://kaggle.com/models/google/nnlm/frameworks/TensorFlow2/variations/en-dim50/versions/1, ?tf-hub-format=compressed",
			"https://example.com/m/3?signature=a/1, ''", "https://example.com/m/3.tar.gz, ''" })
	void onlyAHubsAddressGainsAQuery(String pasted, String added) {
		assertThat(HubAddresses.archive(pasted)).isEqualTo(pasted + added);
	}

	@Test
	void theChineseMirrorHasItsArchivesElsewhere() {
		assertThat(HubAddresses.archive("https://hub.tensorflow.google.cn/google/nnlm-en-dim50/2?hl=zh_cn"))
			.isEqualTo("https://gcs.tensorflow.google.cn/tfhub-modules/google/nnlm-en-dim50/2.tar.gz");
	}

	private static ObjectStore open(String address) {
		return ObjectStore.open(StoreLocation.parse(address));
	}

	private static String read(String address) throws IOException {
		try (InputStream in = open(address).readNamed()) {
			return new String(in.readAllBytes(), StandardCharsets.UTF_8);
		}
	}

	private String startPlain() throws IOException {
		return "http://" + start(HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
	}

	private String start(HttpServer server) {
		server.createContext("/", exchange -> {
			try (exchange) {
				answer(exchange);
			}
		});
		server.start();
		this.servers.add(server);
		return "127.0.0.1:" + server.getAddress().getPort();
	}

	private void answer(HttpExchange exchange) throws IOException {
		String path = exchange.getRequestURI().getPath().substring(1);
		String query = exchange.getRequestURI().getQuery();
		if (path.matches("\\d+|circle")) {
			exchange.getResponseHeaders().add("Location", (query != null) ? query : path);
			exchange.sendResponseHeaders((query != null) ? Integer.parseInt(path) : 302, -1);
		}
		else if (path.equals("busy") && this.requests.incrementAndGet() < 3) {
			exchange.sendResponseHeaders(503, -1);
		}
		else {
			exchange.sendResponseHeaders(200, 0);
			exchange.getResponseBody()
				.write(((path.startsWith("hub") && !"tf-hub-format=compressed".equals(query)) ? "\n<!doctype html>"
						: "PK " + exchange.getRequestHeaders().getFirst("Authorization"))
					.getBytes(StandardCharsets.UTF_8));
		}
	}

}
