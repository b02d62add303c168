package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

import org.apache.commons.codec.digest.DigestUtils;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** A prefix in an S3 bucket. */
final class S3Store implements Bucket {

	private final StoreLocation location;

	private final S3Client client;

	S3Store(StoreLocation location) {
		this.location = location;
		this.client = S3Clients.create();
	}

	@Override
	public List<StoredObject> list() throws IOException {
		return list("");
	}

	@Override
	public List<StoredObject> list(String start) throws IOException {
		return call(() -> this.client
			.listObjectsV2Paginator(request -> request.bucket(this.location.host())
				.prefix(this.location.listed() + start)
				.overrideConfiguration(limits -> limits.apiCallTimeout(TIMEOUT)))
			.contents()
			.stream()
			.map(object -> new StoredObject(object.key().substring(this.location.prefix().length()), object.size(),
					object.eTag(), object.eTag().replace("\"", ""), object.lastModified()))
			.toList());
	}

	@Override
	public InputStream read(StoredObject object, long from, long length) throws IOException {
		return call(() -> this.client.getObject(request -> request.bucket(this.location.host())
			.key(this.location.prefix() + object.key())
			.ifMatch(object.revision())
			.range("bytes=" + from + "-" + (from + length - 1))));
	}

	@Override
	public InputStream readNamed() throws IOException {
		return call(
				() -> this.client.getObject(request -> request.bucket(this.location.host()).key(this.location.path())));
	}

	@Override
	public boolean proves(StoredObject object, Path file) throws IOException {
		return object.checksum().equalsIgnoreCase(new DigestUtils("MD5").digestAsHex(file));
	}

	/**
	 * An object's ETag is its MD5, unless the object was uploaded in parts or is
	 * encrypted with a key of its owner's.
	 */
	@Override
	public boolean matches(StoredObject object, Path file) throws IOException {
		if (!object.checksum().matches("\\p{XDigit}{32}") || proves(object, file)) {
			return true;
		}
		HeadObjectResponse head = call(() -> this.client
			.headObject(request -> request.bucket(this.location.host()).key(this.location.prefix() + object.key())));
		return String.valueOf(head.serverSideEncryptionAsString()).startsWith("aws:kms")
				|| head.sseCustomerAlgorithm() != null;
	}

	@Override
	public String mark(String key) throws IOException {
		return call(() -> this.client
			.headObject(request -> request.bucket(this.location.host()).key(this.location.prefix() + key))).metadata()
			.entrySet()
			.stream()
			.filter(entry -> entry.getKey().equalsIgnoreCase(MARK))
			.map(entry -> entry.getValue())
			.findAny()
			.orElse("");
	}

	@Override
	public void put(String key, Path file, String mark) throws IOException {
		call(() -> new S3Upload(this.client, this.location.host(), this.location.prefix() + key, file,
				S3Upload.PART_BYTES)
			.send(Map.of(MARK, mark)));
	}

	@Override
	public void delete(String key) throws IOException {
		call(() -> this.client
			.deleteObject(request -> request.bucket(this.location.host()).key(this.location.prefix() + key)));
	}

	@Override
	public boolean create(String key, Path file) throws IOException {
		String md5 = Base64.getEncoder().encodeToString(new DigestUtils("MD5").digest(file));
		return call(() -> {
			try {
				this.client.putObject(request -> request.bucket(this.location.host())
					.key(this.location.prefix() + key)
					.ifNoneMatch("*")
					.contentMD5(md5), file);
				return true;
			}
			catch (S3Exception refused) {
				if (refused.statusCode() != HttpURLConnection.HTTP_PRECON_FAILED) {
					throw refused;
				}
				return false;
			}
		});
	}

	@Override
	public void close() {
		this.client.close();
	}

	private static <T> T call(Supplier<T> request) throws IOException {
		return Retries.run(() -> callOnce(request));
	}

	/** A store's message may repeat a key or a token, so only its code is passed on. */
	private static <T> T callOnce(Supplier<T> request) throws IOException {
		try {
			return request.get();
		}
		catch (AwsServiceException refused) {
			String message = "S3 answered " + refused.statusCode() + " "
					+ Objects.toString(refused.awsErrorDetails().errorCode(), "");
			// The SDK has repeated the request after any other fault that may pass.
			throw (refused.statusCode() == HttpURLConnection.HTTP_CONFLICT)
					? Retries.refusal(refused.statusCode(), message) : new IOException(message);
		}
		catch (SdkException failure) {
			throw new IOException(String.valueOf(failure.getMessage()).startsWith("Unable to load credentials")
					? "no AWS credentials were found" : "S3 could not be reached: " + ObjectStore.kind(failure));
		}
	}

}
