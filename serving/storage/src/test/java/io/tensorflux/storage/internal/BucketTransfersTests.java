package io.tensorflux.storage.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.ServiceLoader;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.services.s3.S3Client;

import io.tensorflux.spi.BucketFiles;
import io.tensorflux.spi.BucketFiles.BucketFile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** The real SDKs, with static credentials, against a bucket on loopback. */
class BucketTransfersTests {

	private final BucketFiles files = ServiceLoader.load(BucketFiles.class).findFirst().orElseThrow();

	private FakeBucket bucket;

	@TempDir
	Path scratch;

	@BeforeEach
	void pointTheSdksAtTheBucket() throws IOException {
		this.bucket = new FakeBucket();
		System.getProperties()
			.putAll(Map.of("aws.endpointUrl", this.bucket.url(), "aws.region", "us-east-1", "aws.accessKeyId", "test",
					"aws.secretAccessKey", FakeBucket.SECRET, "aws.disableEc2Metadata", "true", "aws.maxAttempts", "1",
					"STORAGE_EMULATOR_HOST", this.bucket.url()));
	}

	@AfterEach
	void stop() throws IOException {
		this.files.close();
		this.bucket.close();
	}

	@ParameterizedTest
	@ValueSource(strings = { "s3://bucket", "gs://bucket" })
	void aFileIsReplacedMarkedFetchedAndDeleted(String url) throws IOException {
		this.bucket.objects.putAll(Map.of("out/a.csv", new byte[1], "out/b.csv", new byte[1], "out/a2", new byte[0]));
		assertThat(this.files.mark(url, "out/a.csv")).isEmpty();
		this.files.upload(url, "out/a.csv", Files.writeString(this.scratch.resolve("new"), "x\n1"), "scores");
		assertThat(this.files.mark(url, "out/a.csv")).isEqualTo("scores");

		List<BucketFile> listed = this.files.list(url, "out/a");
		assertThat(listed).extracting(BucketFile::key).containsExactly("out/a.csv", "out/a2");
		Path copy = this.scratch.resolve("copy");
		listed.get(0).download(copy);
		assertThat(copy).hasContent("x\n1");
		listed.get(1).download(copy);
		assertThat(copy).isEmptyFile();
		for (FakeBucket.Fault fault : List.of(FakeBucket.Fault.CORRUPT, FakeBucket.Fault.DROPPED)) {
			this.bucket.fault = fault;
			assertThatThrownBy(() -> listed.get(0).download(copy)).isInstanceOf(IOException.class);
		}

		this.files.delete(url, "out/a.csv");
		assertThat(this.bucket.objects).containsOnlyKeys("out/a2", "out/b.csv");
	}

	@Test
	@EnabledIfEnvironmentVariable(named = "TEST_S3_ENDPOINT", matches = "http://127\\.0\\.0\\.1:\\d+")
	void aLargeFileGoesToARealServerInParts() throws IOException {
		System.setProperty("aws.endpointUrl", System.getenv("TEST_S3_ENDPOINT"));
		byte[] content = new byte[11 << 20];
		new Random(1).nextBytes(content);
		try (S3Client client = S3Client.builder()
			.forcePathStyle(true)
			.requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
			.build()) {
			client.createBucket(request -> request.bucket("parts"));
			new S3Upload(client, "parts", "large", Files.write(this.scratch.resolve("large"), content), 5 << 20)
				.send(Map.of(Bucket.MARK, "scores"));
		}
		assertThat(this.files.mark("s3://parts", "large")).isEqualTo("scores");
		this.files.list("s3://parts", "large").get(0).download(this.scratch.resolve("copy"));
		assertThat(this.scratch.resolve("copy")).hasBinaryContent(content);
	}

}
