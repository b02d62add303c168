package io.tensorflux.storage.internal;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.GZIPOutputStream;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsServer;

/**
 * One bucket on loopback that answers as S3, Google Cloud Storage and a web server
 * document it, with pages of two objects and with faults.
 */
final class FakeBucket implements AutoCloseable {

	static final String SECRET = "very-secret";

	private final Map<String, String> marks = new ConcurrentSkipListMap<>();

	final NavigableMap<String, byte[]> objects = new ConcurrentSkipListMap<>();

	final List<String> written = new CopyOnWriteArrayList<>();

	/** The keys whose objects are stored with the gzip encoding. */
	final Set<String> packed = ConcurrentHashMap.newKeySet();

	volatile Fault fault = Fault.NONE;

	/**
	 * Gives the status with which a request's method and address are refused, or zero.
	 */
	volatile ToIntFunction<String> refusals = request -> 0;

	static {
		// Otherwise each reply waits 40 ms for the client to acknowledge its headers.
		System.setProperty("sun.net.httpserver.nodelay", "true");
	}

	private final HttpServer server;

	FakeBucket() throws IOException {
		this(HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
	}

	FakeBucket(HttpServer server) {
		this.server = server;
		this.server.createContext("/", exchange -> {
			try (exchange) {
				answer(exchange);
			}
		});
		this.server.start();
	}

	String url() {
		return ((this.server instanceof HttpsServer) ? "https" : "http") + "://127.0.0.1:"
				+ this.server.getAddress().getPort();
	}

	void upload(String prefix, Path folder) throws IOException {
		try (Stream<Path> files = Files.walk(folder)) {
			for (Path file : files.filter(Files::isRegularFile).toList()) {
				this.objects.put(prefix + "/" + folder.relativize(file), Files.readAllBytes(file));
			}
		}
	}

	void pack(String key) throws IOException {
		ByteArrayOutputStream bytes = new ByteArrayOutputStream();
		try (GZIPOutputStream gzip = new GZIPOutputStream(bytes)) {
			gzip.write(this.objects.get(key));
		}
		this.objects.put(key, bytes.toByteArray());
		this.packed.add(key);
	}

	@Override
	public void close() {
		this.server.stop(0);
	}

	private void answer(HttpExchange exchange) throws IOException {
		String path = exchange.getRequestURI().getPath();
		Map<String, String> query = Arrays
			.stream(Objects.toString(exchange.getRequestURI().getRawQuery(), "").split("&"))
			.map(pair -> (pair + "=").split("=", -1))
			.collect(Collectors.toMap(pair -> pair[0], pair -> URLDecoder.decode(pair[1], StandardCharsets.UTF_8)));
		boolean google = path.contains("/storage/v1/");
		String key = path.replaceFirst(google ? ".*/b/bucket/o/?" : "/bucket/?", "");
		byte[] body = exchange.getRequestBody().readAllBytes();
		int refusal = this.refusals.applyAsInt(exchange.getRequestMethod() + " " + exchange.getRequestURI());
		if (refusal != 0) {
			send(exchange, refusal, "<Error><Code>Refused</Code></Error>");
		}
		else if (this.fault == Fault.EXPIRED || this.fault == Fault.UNAVAILABLE
				|| (this.fault == Fault.READ_ONLY && !exchange.getRequestMethod().equals("GET"))) {
			send(exchange, (this.fault == Fault.UNAVAILABLE) ? 503 : 403,
					"<Error><Code>ExpiredToken</Code><Message>" + SECRET + "</Message></Error>");
		}
		else if (exchange.getRequestMethod().equals("DELETE")) {
			this.objects.remove(key);
			send(exchange, 204, "");
		}
		else if (google && !key.isEmpty() && !query.containsKey("alt")) {
			send(exchange, 200, this.marks.getOrDefault(key, "{}"));
		}
		else if (exchange.getRequestMethod().equals("HEAD") && this.marks.containsKey(key)) {
			exchange.getResponseHeaders().add("x-amz-meta-tensorflux", this.marks.get(key));
			send(exchange, 200, "");
		}
		else if (exchange.getRequestMethod().matches("PUT|POST") && !query.containsKey("ifGenerationMatch")
				&& !exchange.getRequestHeaders().containsKey("If-None-Match")) {
			String name = google ? query.get("name") : key;
			this.objects.put(name, content(body, google));
			this.marks.put(name, google
					? new String(body, StandardCharsets.ISO_8859_1).replaceFirst("(?s).*?(\\{.*?\\})\r\n.*", "$1")
					: exchange.getRequestHeaders().getFirst("x-amz-meta-tensorflux"));
			send(exchange, 200, google ? "{}" : "");
		}
		else if (exchange.getRequestMethod().matches("PUT|POST")) {
			create(exchange, google ? query.get("name") : key, content(body, google), google);
		}
		else if (key.isEmpty()) {
			list(exchange, query.getOrDefault("prefix", ""),
					query.getOrDefault(google ? "pageToken" : "continuation-token", ""), google);
		}
		else {
			if (this.packed.contains(key)) {
				exchange.getResponseHeaders().add("Content-Encoding", "gzip");
			}
			read(exchange, this.objects.get(key));
		}
	}

	/**
	 * Takes a small object out of Google's multipart body, or out of S3's signed chunk.
	 */
	private static byte[] content(byte[] body, boolean google) {
		String text = new String(body, StandardCharsets.ISO_8859_1);
		return (google ? text.replaceFirst("(?s).*?application/octet-stream.*?\r\n\r\n(.*)\r\n--.*", "$1")
				: text.replaceFirst("(?s)^\\p{XDigit}+;chunk-signature=\\w+\r\n(.*)\r\n0;chunk-signature.*", "$1"))
			.getBytes(StandardCharsets.ISO_8859_1);
	}

	private void create(HttpExchange exchange, String key, byte[] content, boolean google) throws IOException {
		boolean created = this.objects.putIfAbsent(key, content) == null;
		this.written.add(key);
		send(exchange, created ? 200 : 412, (google && created) ? "{}" : "");
	}

	private void list(HttpExchange exchange, String prefix, String after, boolean google) throws IOException {
		List<Map.Entry<String, byte[]>> page = this.objects.tailMap(after, false)
			.entrySet()
			.stream()
			.filter(object -> object.getKey().startsWith(prefix) && this.fault != Fault.EMPTY)
			.limit(2)
			.toList();
		String next = (page.size() == 2) ? page.get(1).getKey() : null;
		String items = page.stream()
			.map(object -> google
					? "{\"name\":\"%s\",\"size\":\"%s\",\"generation\":\"%s\",\"crc32c\":\"%s\"%s}".formatted(
							object.getKey(), object.getValue().length, Math.abs(Arrays.hashCode(object.getValue())),
							crc32c(object.getValue()),
							this.packed.contains(object.getKey()) ? ",\"contentEncoding\":\"gzip\"" : "")
					: "<Contents><Key>%s</Key><Size>%s</Size><ETag>\"%s\"</ETag><LastModified>%s</LastModified></Contents>"
						.formatted(object.getKey(), object.getValue().length, digest("MD5", object.getValue()),
								Instant.now()))
			.collect(Collectors.joining(google ? "," : ""));
		send(exchange, 200, google
				? "{\"items\":[" + items + "]" + ((next != null) ? ",\"nextPageToken\":\"" + next + "\"}" : "}")
				: "<ListBucketResult>" + items + ((next != null)
						? "<IsTruncated>true</IsTruncated><NextContinuationToken>" + next + "</NextContinuationToken>"
						: "") + "</ListBucketResult>");
	}

	private void read(HttpExchange exchange, byte[] object) throws IOException {
		if (object == null || exchange.getRequestMethod().equals("HEAD")) {
			send(exchange, (object == null) ? 404 : 200, "");
			return;
		}
		String range = exchange.getRequestHeaders().getFirst("Range");
		int[] ends = (range == null) ? new int[] { 0, object.length - 1 }
				: Arrays.stream(range.substring(6).split("-")).mapToInt(Integer::parseInt).toArray();
		byte[] part = Arrays.copyOfRange(object, ends[0], ends[1] + 1);
		part[part.length - 1] ^= (this.fault == Fault.CORRUPT) ? 1 : 0;
		exchange.sendResponseHeaders((range == null) ? 200 : 206, part.length);
		exchange.getResponseBody().write(part, 0, (this.fault == Fault.DROPPED) ? part.length / 2 : part.length);
		exchange.getResponseBody().flush();
		if (this.fault == Fault.DROPPED) {
			throw new IOException("The server drops the connection of a handler that throws");
		}
	}

	private static void send(HttpExchange exchange, int status, String text) throws IOException {
		byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
		exchange.sendResponseHeaders(status, (bytes.length == 0) ? -1 : bytes.length);
		exchange.getResponseBody().write(bytes);
	}

	static String digest(String algorithm, byte[] bytes) {
		try {
			return HexFormat.of().formatHex(MessageDigest.getInstance(algorithm).digest(bytes));
		}
		catch (NoSuchAlgorithmException impossible) {
			throw new IllegalStateException(impossible);
		}
	}

	private static String crc32c(byte[] bytes) {
		CRC32C checksum = new CRC32C();
		checksum.update(bytes);
		return Base64.getEncoder().encodeToString(ByteBuffer.allocate(4).putInt((int) checksum.getValue()).array());
	}

	enum Fault {

		NONE, EXPIRED, UNAVAILABLE, EMPTY, DROPPED, CORRUPT, READ_ONLY

	}

}
