package io.tensorflux.storage.internal;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import io.tensorflux.ConfigurationException;
import io.tensorflux.internal.support.ModelFolders;

/**
 * A URL as a user gave it. It is taken apart by hand, since keys may hold characters that
 * a {@code URI} refuses.
 *
 * @param text all of it, which may hold secrets
 * @param scheme its scheme, in small letters
 * @param host its host or bucket
 * @param path what follows the host's slash, without a query
 */
record StoreLocation(String text, String scheme, String host, String path) {

	private static final Pattern PARTS = Pattern.compile("([^:]+)://(?:[^/]*@)?([^/?#@]+)/*(.*)", Pattern.DOTALL);

	static StoreLocation parse(String text) {
		Matcher parts = PARTS.matcher(text.strip());
		if (!parts.matches()) {
			throw new ConfigurationException("A model's URL names no bucket or host.",
					"Write it as s3://BUCKET/PATH, gs://BUCKET/PATH or https://HOST/PATH.");
		}
		String scheme = parts.group(1).toLowerCase(Locale.ROOT);
		return new StoreLocation(text.strip(), scheme, parts.group(2),
				parts.group(3).replaceFirst(scheme.startsWith("http") ? "(?s)[?#].*" : "/+$", ""));
	}

	/** Returns what its keys start with. For an archive, that is its folder. */
	String prefix() {
		return (this.path.isEmpty() || isArchive()) ? this.path.substring(0, this.path.lastIndexOf('/') + 1)
				: this.path + "/";
	}

	/** Returns what a listing asks for. */
	String listed() {
		return isArchive() ? this.path : prefix();
	}

	String name() {
		return this.path.substring(this.path.lastIndexOf('/') + 1);
	}

	boolean isWeb() {
		return this.scheme.startsWith("http");
	}

	boolean isArchive() {
		return ModelFolders.isArchiveName(this.path);
	}

	/** Leaves out credentials and the query, which may be a signature. */
	@Override
	public String toString() {
		return this.scheme + "://" + this.host + "/" + this.path;
	}

}
