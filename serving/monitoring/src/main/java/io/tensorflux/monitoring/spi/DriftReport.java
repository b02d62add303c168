package io.tensorflux.monitoring.spi;

import java.util.Map;

/**
 * The drift of one signature of one version.
 *
 * @param baseline where the baseline came from: {@code shipped} or {@code first traffic}
 * @param features the baseline beside the recent rows, for each feature that has both
 */
public record DriftReport(long version, String signature, String baseline, Map<String, Histogram> features) {
}
