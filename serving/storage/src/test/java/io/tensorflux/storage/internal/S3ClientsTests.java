package io.tensorflux.storage.internal;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

import io.tensorflux.storage.internal.ObjectStore.StoredObject;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Where S3's requests go. System properties stand in for the variables. */
class S3ClientsTests {

	private final Properties before = (Properties) System.getProperties().clone();

	@BeforeEach
	void leaveTheEndpointOpen() {
		System.clearProperty("aws.endpointUrl");
		System.getProperties()
			.putAll(Map.of("aws.region", "us-east-1", "aws.accessKeyId", "test", "aws.secretAccessKey", "test",
					"aws.disableEc2Metadata", "true", "aws.maxAttempts", "1"));
	}

	@AfterEach
	void restore() {
		System.setProperties(this.before);
	}

	@ParameterizedTest
	@CsvSource({ "minio:9000, '', https://minio:9000", "minio:9000, 1, https://minio:9000",
			"minio:9000, 0, http://minio:9000", "https://minio/s3, 0, https://minio/s3",
			"http://minio, 1, http://minio", "s3.amazonaws.com, 1,", "https://s3.eu-west-1.amazonaws.com, 1,",
			"'', 0," })
	void anEndpointIsReadAsTfServingReadsIt(String endpoint, String useHttps, URI expected) {
		System.getProperties().putAll(Map.of("S3_ENDPOINT", endpoint, "S3_USE_HTTPS", useHttps));
		assertThat(S3Clients.servingEndpoint().orElse(null)).isEqualTo(expected);
		System.setProperty("aws.endpointUrlS3", "http://localhost");
		assertThat(S3Clients.servingEndpoint()).isEmpty();
	}

	@Test
	void aMalformedEndpointIsRefusedAndNotQuoted() {
		System.setProperty("S3_ENDPOINT", "me:very secret@minio");
		assertThatThrownBy(S3Clients::servingEndpoint).hasMessageContaining("S3_ENDPOINT")
			.hasMessageNotContaining("secret");
	}

	@Test
	void aCertificateIsCheckedUnlessTheUserSaysNo() throws Exception {
		try (FakeBucket bucket = new FakeBucket(LoopbackTls.server())) {
			bucket.objects.put("m/a", new byte[1]);
			System.setProperty("S3_ENDPOINT", bucket.url().replace("https://127.0.0.1", "localhost"));
			System.clearProperty("aws.region");
			System.setProperty("S3_REGION", "garage");
			assertThatThrownBy(S3ClientsTests::listOnLoopback).hasMessageContaining("could not be reached");
			System.setProperty("S3_VERIFY_SSL", "0");
			assertThat(listOnLoopback()).isEqualTo("a");
			try (S3Client client = S3Clients.create()) {
				assertThat(client.serviceClientConfiguration().region())
					.isEqualTo(Region.of(System.getenv().getOrDefault("AWS_REGION", "garage")));
			}
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "endpoint_url = %s", "services = own\n[services own]\ns3 =\n  endpoint_url = %s" })
	void anEndpointFromAProfileHasItsBucketsInThePath(String profile, @TempDir Path folder) throws IOException {
		try (FakeBucket bucket = new FakeBucket()) {
			bucket.objects.put("m/a", new byte[1]);
			System.setProperty("aws.configFile",
					Files
						.writeString(folder.resolve("config"),
								"[default]\n" + profile.formatted(bucket.url().replace("127.0.0.1", "localhost")))
						.toString());
			assertThat(listOnLoopback()).isEqualTo("a");
		}
	}

	/** No request is sent unless it will stay on this machine. */
	private static String listOnLoopback() throws IOException {
		try (S3Client client = S3Clients.create()) {
			assertThat(client.serviceClientConfiguration().endpointOverride().map(URI::getHost)).contains("localhost");
		}
		try (ObjectStore store = ObjectStore.open(StoreLocation.parse("s3://bucket/m"))) {
			return String.join(" ", store.list().stream().map(StoredObject::key).toList());
		}
	}

}
