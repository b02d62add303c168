package io.tensorflux.storage.internal;

import java.lang.System.Logger.Level;
import java.net.URI;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.internal.http.loader.DefaultSdkHttpClientBuilder;
import software.amazon.awssdk.http.SdkHttpConfigurationOption;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.SystemSettingsRegionProvider;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

import io.tensorflux.ConfigurationException;

/**
 * Makes S3 clients from the SDK's usual settings, and from the variables that TF Serving
 * reads. The SDK's variables come first, and its profile last.
 */
final class S3Clients {

	private static final System.Logger LOG = System.getLogger(S3Store.class.getName());

	private static final Pattern AMAZON = Pattern.compile("s3([.-][a-z]{2}(-[a-z]+)+-\\d)?\\.amazonaws\\.com");

	private S3Clients() {
	}

	static S3Client create() {
		// If no region is configured, the first reply says where the bucket is.
		Region region = new AwsRegionProviderChain(new SystemSettingsRegionProvider(),
				() -> ObjectStore.setting("S3_REGION").map(Region::of).orElse(null),
				new DefaultAwsRegionProviderChain(), () -> Region.US_EAST_1)
			.getRegion();
		S3ClientBuilder builder = S3Client.builder().region(region);
		Optional<URI> endpoint = servingEndpoint();
		endpoint.ifPresent(builder::endpointOverride);
		if (endpoint.filter(address -> address.getScheme().equals("https")).isPresent() && isOff("S3_VERIFY_SSL")) {
			LOG.log(Level.WARNING, "S3_VERIFY_SSL=0 lets anyone on the way pose as S3_ENDPOINT and change a model.");
			builder.httpClientBuilder(defaults -> new DefaultSdkHttpClientBuilder().buildWithDefaults(
					defaults.toBuilder().put(SdkHttpConfigurationOption.TRUST_ALL_CERTIFICATES, true).build()));
		}
		// Stores other than Amazon's seldom have a host name for each bucket.
		boolean ownEndpoint = endpoint.isPresent() || sdkFindsEndpoint(region);
		return builder.crossRegionAccessEnabled(!ownEndpoint)
			.forcePathStyle(ownEndpoint)
			.credentialsProvider(DefaultCredentialsProvider.builder().build())
			.requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
			.build();
	}

	/**
	 * Returns {@code S3_ENDPOINT}. Amazon's usual hosts are left to the SDK, which can
	 * follow a bucket to its region.
	 */
	static Optional<URI> servingEndpoint() {
		if (Stream.of("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "aws.endpointUrl", "aws.endpointUrlS3")
			.anyMatch(name -> ObjectStore.setting(name).isPresent())) {
			return Optional.empty();
		}
		return ObjectStore.setting("S3_ENDPOINT")
			.map(text -> parse(text.contains("://") ? text : (isOff("S3_USE_HTTPS") ? "http://" : "https://") + text))
			.filter(address -> !AMAZON.matcher(address.getHost()).matches());
	}

	private static URI parse(String endpoint) {
		try {
			URI address = URI.create(endpoint);
			if (address.getHost() != null && endpoint.matches("https?://.*")) {
				return address;
			}
		}
		catch (IllegalArgumentException malformed) {
			// Its message would quote the text, which may hold a password.
		}
		throw new ConfigurationException("S3_ENDPOINT is no web address.",
				"Write it as HOST:PORT or https://HOST:PORT, with no underscore in the host.");
	}

	/** Only a client can tell, as the SDK looks in several places of a profile too. */
	private static boolean sdkFindsEndpoint(Region region) {
		try (S3Client usual = S3Client.builder().region(region).build()) {
			return usual.serviceClientConfiguration().endpointOverride().isPresent();
		}
	}

	private static boolean isOff(String name) {
		return ObjectStore.setting(name).orElse("").startsWith("0");
	}

}
