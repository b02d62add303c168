package io.tensorflux.storage.internal;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.Uncheck;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.types.TFloat32;
import software.amazon.awssdk.services.s3.S3Client;

import io.tensorflux.DType;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.VersionStatus;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.ModelState;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.StorageOptions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/** The real SDKs, with static credentials, against a bucket on loopback. */
class StorageTests {

	private static final Path TEXT_EMBED = Path.of("../../testdata/models/text_embed/1");

	private final TfContext context = TfContext.create();

	private final List<AutoCloseable> running = new ArrayList<>();

	private FakeBucket bucket;

	private long cacheBytes = 1 << 30;

	@TempDir
	Path scratch;

	@BeforeAll
	static void pollOften() {
		Awaitility.setDefaultPollInterval(Duration.ofMillis(10));
	}

	@BeforeEach
	void pointTheSdksAtTheBucket() throws IOException {
		this.bucket = new FakeBucket();
		System.getProperties()
			.putAll(Map.of("aws.endpointUrl", this.bucket.url(), "aws.region", "us-east-1", "aws.accessKeyId", "test",
					"aws.secretAccessKey", FakeBucket.SECRET, "aws.disableEc2Metadata", "true", "aws.maxAttempts", "1",
					"STORAGE_EMULATOR_HOST", this.bucket.url()));
	}

	@AfterEach
	void stopAll() throws Exception {
		stop();
		this.bucket.close();
		this.context.close();
	}

	@ParameterizedTest
	@ValueSource(strings = { "s3", "gs" })
	void anExportIsPublishedInOrderAndFollowed(String scheme) {
		assertThat(export(scheme, 2)).hasToString(scheme + "://bucket/models/m/1");
		assertThat(this.bucket.written).startsWith("models/m/.tensorflux-export-1")
			.endsWith("models/m/1/saved_model.pb");
		ManagedRepository repository = start(scheme + "://bucket/models/");
		assertThat(answer(repository)).isEqualTo(2);
		export(scheme, 3);
		await().until(() -> answer(repository) == 3);
		this.bucket.objects.keySet().removeIf(key -> key.startsWith("models/m/2/"));
		await().until(() -> answer(repository) == 2);
	}

	@ParameterizedTest
	@CsvSource({ "s3, EXPIRED, 403", "s3, UNAVAILABLE, 503", "s3, EMPTY, no version", "s3, DROPPED, download",
			"s3, CORRUPT, checksum", "gs, EXPIRED, 403", "gs, DROPPED, download", "gs, CORRUPT, checksum" })
	void aFaultUnloadsNothingAndIsNamed(String scheme, FakeBucket.Fault fault, String named) throws Exception {
		export(scheme, 2);
		ManagedRepository first = start(scheme + "://bucket/models");
		stop();
		assertThat(answer(first)).isEqualTo(2);
		export(scheme, 3);
		this.bucket.fault = fault;
		ManagedRepository restarted = start(scheme + "://bucket/models");
		assertThat(answer(restarted)).isEqualTo(2);
		assertThat(restarted.storageFaults().toString() + restarted.status()).contains(named)
			.doesNotContain(FakeBucket.SECRET);
		assertThat(restarted.storageFaults()).isNotEmpty();
		this.bucket.fault = FakeBucket.Fault.NONE;
		await().until(() -> answer(restarted) == 3 && restarted.storageFaults().isEmpty());
	}

	@Test
	void aHalfUploadedVersionWaitsAndNoKeyLeavesTheCache() throws IOException {
		this.bucket.upload("models/m/1", TEXT_EMBED);
		this.bucket.objects.put("models/m/1/../../../../escaped", new byte[1]);
		this.bucket.objects.put("models/m/1/assets/", new byte[0]);
		this.bucket.objects.put("models/m/1/assets/large", new byte[40 << 20]);
		this.bucket.objects.put("models/m/2/saved_model.pb", Files.readAllBytes(TEXT_EMBED.resolve("saved_model.pb")));
		ManagedRepository repository = start("gs://bucket/models");
		assertThat(repository.status()).extracting(VersionStatus::state)
			.containsExactly(VersionStatus.State.REFUSED, VersionStatus.State.AVAILABLE);
		this.bucket.upload("models/m/2", TEXT_EMBED);
		await().until(() -> repository.model("m").versions().get(0).version() == 2);
		try (Stream<Path> files = Files.walk(this.scratch)) {
			assertThat(files).noneMatch(file -> file.endsWith("escaped"));
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "s3", "gs" })
	void aRefusalIsKeptInTheBucketForAServerWithAnotherCache(String scheme) throws Exception {
		export(scheme, 2);
		ManagedRepository first = start(scheme + "://bucket/models");
		this.bucket.upload("models/m/2", TEXT_EMBED);
		await().until(() -> first.status().toString().contains("would break the callers of version 1"));
		stop();
		this.scratch = this.scratch.resolve("another machine");
		assertThat(answer(start(scheme + "://bucket/models"))).isEqualTo(2);
	}

	@Test
	void tritonsLayoutIsServed() throws IOException {
		this.bucket.objects.put("models/m/config.pbtxt", new byte[1]);
		this.bucket.upload("models/m/1/model.savedmodel", TEXT_EMBED);
		ManagedRepository repository = start("s3://bucket/models");
		assertThat(repository.status()).extracting(VersionStatus::state).containsExactly(VersionStatus.State.AVAILABLE);
		assertThat(repository.storageFaults()).isEmpty();
	}

	@Test
	void anOnnxModelWaitsForItsExternalData() throws IOException {
		Path external = Path.of("../../testdata/onnx/external");
		this.bucket.upload("models/m/1", TEXT_EMBED);
		this.bucket.objects.put("models/n/1/model.onnx", Files.readAllBytes(external.resolve("model.onnx")));
		ManagedRepository repository = start("s3://bucket/models");
		assertThat(repository.status()).filteredOn(status -> status.model().equals("n"))
			.singleElement()
			.satisfies(status -> assertThat(status.detail()).contains("model.onnx.data", "missing"));
		this.bucket.upload("models/n/1", external);
		await().untilAsserted(() -> assertThat(repository.status()).extracting(VersionStatus::state)
			.containsOnly(VersionStatus.State.AVAILABLE));
		assertThat(repository.model("n").function().call(Tensor.zeros(DType.FLOAT32, 1, 4, 6)).single().size())
			.isEqualTo(20);
	}

	@Test
	void theCacheDropsOnlyWhatIsNotLoaded() {
		export("s3", 1);
		this.cacheBytes = this.bucket.objects.values().stream().mapToLong(object -> object.length).sum() * 5 / 2;
		ManagedRepository repository = start("s3://bucket/models");
		for (int factor : new int[] { 2, 3, 4 }) {
			export("s3", factor);
			await().until(() -> answer(repository) == factor);
		}
		assertThat(this.scratch.resolve("cache/models-v1").toFile().listFiles(File::isDirectory)).hasSize(2);
	}

	/** Release 0.1.0 wrote that cache, for {@code echo_f32} as s3://bucket/models/m/1. */
	@Test
	void aCacheOfFormatOneServesDuringAnOutageAndIsNotDownloadedAgain() throws IOException {
		FileUtils.copyDirectory(new File("../../testdata/storage-cache"), this.scratch.resolve("cache").toFile());
		this.bucket.upload("models/m/1", Path.of("../../testdata/models/echo_f32/1"));
		this.bucket.fault = FakeBucket.Fault.UNAVAILABLE;
		ManagedRepository repository = start("s3://bucket/models");
		assertThat(repository.storageFaults()).singleElement().asString().contains("503");
		assertThat(repository.model("m").function().call(Tensor.of(new float[] { 7 }, 1, 1)).single().toFloat())
			.isEqualTo(7);
		// Listings work again, but a download would fail.
		this.bucket.fault = FakeBucket.Fault.CORRUPT;
		repository.reload("m");
		await().until(() -> repository.storageFaults().isEmpty());
	}

	@ParameterizedTest
	@ValueSource(strings = { "overwritten", "cut", "deleted" })
	void aDamagedFileInTheCacheIsDownloadedAgain(String damage) throws Exception {
		this.bucket.upload("models/m/1", TEXT_EMBED);
		Tensors right = embed(start("s3://bucket/models"));
		stop();
		damageCached("assets", damage);
		assertThat(embed(start("s3://bucket/models"))).isEqualTo(right);
	}

	@Test
	void aDamagedFileIsNotServedDuringAnOutageAndIsMendedAfterIt() throws Exception {
		this.bucket.upload("models/m/1", TEXT_EMBED);
		Tensors right = embed(start("gs://bucket/models"));
		stop();
		damageCached("assets", "overwritten");
		this.bucket.fault = FakeBucket.Fault.EXPIRED;
		ManagedRepository restarted = start("gs://bucket/models");
		assertThat(restarted.models()).isEmpty();
		assertThat(restarted.status().toString()).contains("in the cache is damaged");
		this.bucket.fault = FakeBucket.Fault.NONE;
		await().until(() -> !restarted.models().isEmpty());
		assertThat(embed(restarted)).isEqualTo(right);
	}

	@Test
	void aDamagedCacheOfFormatOneIsMendedOnceTheStoreCanCheckIt() throws Exception {
		this.bucket.upload("models/m/1", TEXT_EMBED);
		Tensors right = embed(start("s3://bucket/models"));
		stop();
		Files.delete(cached(file -> file.endsWith("checksums-v1")));
		damageCached("assets", "cut");
		this.bucket.fault = FakeBucket.Fault.UNAVAILABLE;
		ManagedRepository restarted = start("s3://bucket/models");
		this.bucket.fault = FakeBucket.Fault.NONE;
		await().ignoreExceptions().until(() -> embed(restarted).equals(right));
	}

	@ParameterizedTest
	@ValueSource(strings = { "s3", "gs" })
	void notesOutlastTheCacheAndAnOutage(String scheme) throws Exception {
		export(scheme, 2);
		String location = scheme + "://bucket/models";
		ModelSource first = sources().repository(location).models().get("m");
		first.state().orElseThrow().add("1.note", new byte[] { 7 });
		assertThat(this.bucket.objects).containsKey("models/m/.rollout/1.note");
		FileUtils.deleteDirectory(this.scratch.resolve("cache").toFile());

		start(location);
		assertThat(sources().repository(location).models().get("m").state().orElseThrow().names())
			.containsExactly("1.note");
		stop();
		this.bucket.fault = FakeBucket.Fault.EXPIRED;
		ModelSource cutOff = sources().repository(location).models().get("m");
		ModelState state = cutOff.state().orElseThrow();
		state.requireWritable();
		assertThat(state.names()).containsExactly("1.note");
		assertThat(state.read("1.note")).containsExactly(7);
		assertThat(cutOff.versions().get(1L).fingerprint().get())
			.isEqualTo(first.versions().get(1L).fingerprint().get());
	}

	@ParameterizedTest
	@ValueSource(strings = { "s3", "gs" })
	void aBucketThatIsOnlyReadIsNoPlaceForNotes(String scheme) {
		export(scheme, 2);
		sources().model(scheme + "://bucket/models/m")
			.state()
			.ifPresent(state -> assertThatNoException().isThrownBy(state::requireWritable));
		this.bucket.fault = FakeBucket.Fault.READ_ONLY;
		assertThatThrownBy(sources().model(scheme + "://bucket/models/m").state().orElseThrow()::requireWritable)
			.hasMessageContaining("403")
			.hasMessageNotContaining(FakeBucket.SECRET);
	}

	@Test
	void whatAKilledDownloadOrExportLeftIsRemoved() throws IOException {
		List<Path> left = List.of(this.scratch.resolve("cache/models-v1/.download-1"),
				this.scratch.resolve("m/.export-1"));
		for (Path folder : left) {
			Files.createDirectories(folder.resolve("files"));
			Files.createFile(folder.resolve("lock"));
		}
		sources();
		this.context.export(this.scratch.resolve("m"),
				this.context.define("same")
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> tf.identity(in.<TFloat32>get(0))));
		assertThat(left).noneMatch(Files::exists);
		assertThat(this.scratch.resolve("m").toFile().list()).containsExactly("1");
	}

	@Test
	void anArchiveOnTheWebIsCheckedAndItsSignatureKeptSecret() throws Exception {
		ByteArrayOutputStream bytes = new ByteArrayOutputStream();
		try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
			zip.putNextEntry(new ZipEntry("saved_model.pb"));
			Files.copy(Path.of("../../testdata/models/echo_f32/1/saved_model.pb"), zip);
			for (String name : List.of("variables/variables.index", "variables/variables.data-00000-of-00001")) {
				zip.putNextEntry(new ZipEntry(name));
				Files.copy(Path.of("../../testdata/models/echo_f32/1", name), zip);
			}
		}
		this.bucket.objects.put("download", bytes.toByteArray());
		String address = this.bucket.url() + "/bucket/download?signature=" + FakeBucket.SECRET + "#sha256=";
		ManagedRepository repository = repository();
		ModelSources sources = sources();
		assertThat(repository.serve("bad", sources.model(address + "0".repeat(64)), ModelOptions.DEFAULTS, false)
			.orElseThrow()).hasMessageContaining("checksum").hasMessageNotContaining(FakeBucket.SECRET);
		assertThat(repository.serve("good", sources.model(address + FakeBucket.digest("SHA-256", bytes.toByteArray())),
				ModelOptions.DEFAULTS, false))
			.isEmpty();
		assertThatThrownBy(() -> sources.model("ftp://user:" + FakeBucket.SECRET + "@host/m"))
			.hasMessageContaining("ftp://host/m has an unknown scheme");
	}

	@ParameterizedTest
	@CsvSource({ "s3, 409", "gs, 409", "gs, 503" })
	void aWriteThatIsRefusedForAWhileIsRepeated(String scheme, int status) {
		AtomicInteger tries = new AtomicInteger();
		this.bucket.refusals = request -> (request.contains("variables.data") && tries.incrementAndGet() < 3) ? status
				: 0;
		assertThat(export(scheme, 2)).hasPath("/models/m/1");
		assertThat(answer(start(scheme + "://bucket/models"))).isEqualTo(2);
	}

	@Test
	void anExportWhoseWeightsAreAlwaysRefusedFails() {
		this.bucket.refusals = request -> request.contains("variables.data") ? 409 : 0;
		assertThatThrownBy(() -> export("s3", 2)).hasMessageContaining("409");
		assertThat(this.bucket.objects).doesNotContainKey("models/m/1/saved_model.pb");
	}

	@ParameterizedTest
	@ValueSource(strings = { "s3", "gs" })
	void anExportAcceptsItsOwnObjectInItsWayAndNoOther(String scheme) {
		URI address = URI.create(scheme + "://bucket/models/m");
		Map<String, byte[]> arriving = new ConcurrentHashMap<>();
		this.bucket.refusals = request -> {
			if (request.contains("tensorflux-export")) {
				this.bucket.objects.putAll(arriving);
			}
			return 0;
		};
		arriving.put("models/m/1/saved_model.pb", new byte[] { 1 });
		assertThat(publish(address, 1)).hasPath("/models/m/1");
		arriving.put("models/m/2/saved_model.pb", new byte[] { 1 });
		assertThatThrownBy(() -> publish(address, 2)).hasMessageContaining("another writer has taken 2/saved_model.pb");
	}

	@ParameterizedTest
	@CsvSource({ "gs, 408", "gs, 429", "gs, 500", "gs, 503", "s3, 503" })
	void eachListingAndReadIsRepeatedAfterAPassingFault(String scheme, int status) {
		System.clearProperty("aws.maxAttempts");
		export(scheme, 2);
		Set<String> seen = ConcurrentHashMap.newKeySet();
		this.bucket.refusals = request -> seen.add(request) ? status : 0;
		assertThat(answer(start(scheme + "://bucket/models"))).isEqualTo(2);
	}

	@Test
	void aPublicBucketNeedsNoCredentialsAndAPrivateOneTakesThemOnceTheyArrive() throws IOException {
		this.bucket.objects.put("m/a", new byte[] { 7 });
		AtomicBoolean arrived = new AtomicBoolean();
		ObjectStore store = new GoogleStore(StoreLocation.parse("gs://bucket/m"), () -> {
			if (!arrived.get()) {
				throw new IOException("none");
			}
			return request -> request.setInterceptor(sent -> sent.getUrl().set("signed", "yes"));
		});
		assertThat(store.read(store.list().get(0), 0, 1)).hasBinaryContent(new byte[] { 7 });
		this.bucket.refusals = request -> request.contains("signed") ? 0 : 401;
		assertThatThrownBy(store::list).hasMessageContainingAll("401", "no Google credentials");
		arrived.set(true);
		assertThat(store.list()).hasSize(1);
	}

	@Test
	void objectsWithTheGzipEncodingAreUnpackedCheckedAndBounded() throws Exception {
		export("gs", 2);
		this.bucket.objects.put("models/m/1/assets/large", new byte[1 << 20]);
		for (String key : this.bucket.objects.keySet()) {
			this.bucket.pack(key);
		}
		this.cacheBytes = 1 << 20;
		assertThat(start("gs://bucket/models").storageFaults().toString()).contains("cache-size");
		stop();
		this.cacheBytes = 2 << 20;
		this.bucket.fault = FakeBucket.Fault.CORRUPT;
		ManagedRepository repository = start("gs://bucket/models");
		assertThat(repository.models()).isEmpty();
		this.bucket.fault = FakeBucket.Fault.NONE;
		await().ignoreExceptions().until(() -> answer(repository) == 2);
	}

	/** Such an archive arrives as a plain tar file. Its names start as a hub's do. */
	@Test
	void anArchiveWhoseOwnGzipIsItsEncodingIsServed() throws IOException {
		ByteArrayOutputStream bytes = new ByteArrayOutputStream();
		try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes);
				Stream<Path> files = Files.walk(TEXT_EMBED)) {
			for (Path file : files.toList()) {
				tar.putArchiveEntry(new TarArchiveEntry(file, "./" + TEXT_EMBED.relativize(file)));
				tar.write(Files.isDirectory(file) ? new byte[0] : Files.readAllBytes(file));
				tar.closeArchiveEntry();
			}
		}
		this.bucket.objects.put("m/3.tar.gz", bytes.toByteArray());
		this.bucket.pack("m/3.tar.gz");
		ManagedRepository repository = repository();
		assertThat(repository.serve("m", sources().model("gs://bucket/m/3.tar.gz"), ModelOptions.DEFAULTS, false))
			.isEmpty();
		assertThat(repository.model("m").versions().get(0).version()).isEqualTo(3);
	}

	@ParameterizedTest
	@ValueSource(strings = { "s3", "gs" })
	void aSingleFileIsReadAfreshAndOutlastsAnOutage(String scheme) {
		String location = scheme + "://bucket/conf/models.config";
		ModelSources sources = sources();
		assertThatThrownBy(() -> sources.read(location)).hasMessageContainingAll(location, "404");
		for (byte content : new byte[] { 1, 2 }) {
			this.bucket.objects.put("conf/models.config", new byte[] { content });
			assertThat(sources.read(location)).containsExactly(content);
		}
		this.bucket.fault = FakeBucket.Fault.EXPIRED;
		assertThat(sources().read(location)).containsExactly(2);
	}

	/** CI names a real S3 server on loopback. */
	@Test
	@EnabledIfEnvironmentVariable(named = "TEST_S3_ENDPOINT", matches = "http://127\\.0\\.0\\.1:\\d+")
	void aRealServerTakesExportsFromTwoWritersAndServesThem() {
		System.setProperty("aws.endpointUrl", System.getenv("TEST_S3_ENDPOINT"));
		try (S3Client s3 = S3Client.builder().forcePathStyle(true).build()) {
			s3.createBucket(request -> request.bucket("bucket"));
		}
		assertThat(Stream.of(5, 6).parallel().map(factor -> export("s3", factor).getPath()))
			.containsExactlyInAnyOrder("/models/m/1", "/models/m/2");
		ManagedRepository repository = start("s3://bucket/models");
		assertThat(answer(repository)).isIn(5f, 6f);
		export("s3", 7);
		await().until(() -> answer(repository) == 7);
	}

	private Path cached(Predicate<Path> wanted) throws IOException {
		try (Stream<Path> files = Files.walk(this.scratch.resolve("cache"))) {
			return files.filter(wanted).findFirst().orElseThrow();
		}
	}

	private void damageCached(String folder, String damage) throws IOException {
		Path file = cached(found -> found.getParent().endsWith(folder));
		String words = Files.readString(file);
		switch (damage) {
			case "overwritten" -> Files.writeString(file, words.replace("good", "goof"));
			case "cut" -> Files.writeString(file, words.substring(0, words.indexOf("good")));
			default -> Files.delete(file);
		}
	}

	private static Tensors embed(ModelRepository repository) {
		return repository.model("m").function().call(Tensor.of(new String[] { "a good film" }));
	}

	private URI export(String scheme, float factor) {
		TfVariable<TFloat32> weight = this.context.variable("factor" + factor, TFloat32.class, Tensor.scalar(factor));
		return this.context.export(URI.create(scheme + "://bucket/models/m"),
				this.context.define("times" + factor)
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> tf.math.mul(in.<TFloat32>get(0), weight.read(tf))));
	}

	private URI publish(URI address, int content) {
		Path graph = this.scratch.resolve("export/saved_model.pb");
		Uncheck.run(() -> FileUtils.writeByteArrayToFile(graph.toFile(), new byte[] { (byte) content }));
		return new StorePublisher().publish(graph.getParent(), address);
	}

	private static float answer(ModelRepository repository) {
		return repository.model("m").function().call(Tensor.of(new float[] { 1 })).single().toFloat();
	}

	private ManagedRepository start(String location) {
		ManagedRepository repository = repository();
		repository.watch(sources().repository(location));
		repository.poll(Duration.ofMillis(20));
		return repository;
	}

	private ManagedRepository repository() {
		ManagedRepository repository = ManagedRepository.create(this.context,
				new RepositoryOptions(Duration.ZERO, Duration.ZERO, 1 << 30), ModelOptions.DEFAULTS);
		this.running.add(repository);
		return repository;
	}

	private ModelSources sources() {
		ModelSources sources = ModelSources.create(new StorageOptions(Duration.ofMillis(30), Duration.ofMillis(5),
				this.scratch.resolve("cache"), this.cacheBytes), Path::of);
		this.running.add(sources);
		return sources;
	}

	private void stop() throws Exception {
		for (AutoCloseable part : this.running) {
			part.close();
		}
		this.running.clear();
	}

}
