package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.io.input.BoundedInputStream;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;

/** Writes a file to S3. One request takes at most 5 GB, so a large file goes in parts. */
record S3Upload(S3Client client, String bucket, String key, Path file, long partBytes) {

	static final long PART_BYTES = 1 << 30;

	S3Upload send(Map<String, String> metadata) {
		long size = this.file.toFile().length();
		if (size <= this.partBytes) {
			this.client.putObject(
					request -> request.bucket(this.bucket).key(this.key).metadata(metadata).contentMD5(md5(0)),
					this.file);
			return this;
		}
		String id = this.client
			.createMultipartUpload(request -> request.bucket(this.bucket).key(this.key).metadata(metadata))
			.uploadId();
		try {
			List<CompletedPart> parts = new ArrayList<>();
			for (long from = 0; from < size; from += this.partBytes) {
				parts.add(sendPart(id, parts.size() + 1, from, Math.min(this.partBytes, size - from)));
			}
			this.client.completeMultipartUpload(request -> request.bucket(this.bucket)
				.key(this.key)
				.uploadId(id)
				.multipartUpload(upload -> upload.parts(parts)));
			return this;
		}
		catch (RuntimeException failure) {
			// S3 would keep the parts, and charge for them.
			this.client.abortMultipartUpload(request -> request.bucket(this.bucket).key(this.key).uploadId(id));
			throw failure;
		}
	}

	private CompletedPart sendPart(String id, int number, long from, long length) {
		String tag = this.client.uploadPart(
				request -> request.bucket(this.bucket)
					.key(this.key)
					.uploadId(id)
					.partNumber(number)
					.contentMD5(md5(from)),
				RequestBody.fromContentProvider(() -> Uncheck.get(() -> part(from)), length,
						"application/octet-stream"))
			.eTag();
		return CompletedPart.builder().partNumber(number).eTag(tag).build();
	}

	private String md5(long from) {
		try (InputStream in = part(from)) {
			return Base64.getEncoder().encodeToString(new DigestUtils("MD5").digest(in));
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}

	private InputStream part(long from) throws IOException {
		return BoundedInputStream.builder()
			.setInputStream(Channels.newInputStream(FileChannel.open(this.file).position(from)))
			.setMaxCount(this.partBytes)
			.get();
	}

}
