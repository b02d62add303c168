package io.tensorflux.storage.internal;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns the address of a model's page on TF Hub or Kaggle into that of its archive. */
final class HubAddresses {

	private static final Pattern HUB = Pattern.compile("(?i)https?://(www\\.)?(tfhub\\.dev|kaggle\\.com/models)/.*");

	/**
	 * A hub of one's own is known by the version at the end. An address with a query is
	 * left alone, since a signature would not cover an addition.
	 */
	private static final Pattern OTHER_HUB = Pattern.compile("[^:]+://[^?]+/\\d+/?");

	/** This mirror serves only pages, and has its archives on another host. */
	private static final Pattern CHINESE_HUB = Pattern
		.compile("(?i)https://hub\\.tensorflow\\.google\\.cn/([^?]+?)/?(\\?.*)?");

	private HubAddresses() {
	}

	/** Returns any other address as it is. */
	static String archive(String address) {
		Matcher chinese = CHINESE_HUB.matcher(address);
		if (chinese.matches()) {
			return "https://gcs.tensorflow.google.cn/tfhub-modules/" + chinese.group(1) + ".tar.gz";
		}
		if (address.contains("tf-hub-format=")
				|| !(HUB.matcher(address).matches() || OTHER_HUB.matcher(address).matches())) {
			return address;
		}
		return address + (address.contains("?") ? "&" : "?") + "tf-hub-format=compressed";
	}

}
