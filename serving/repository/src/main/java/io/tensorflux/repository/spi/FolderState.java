package io.tensorflux.repository.spi;

import java.time.Instant;
import java.util.Map;

/**
 * What a version's folder holds at one moment. The values only need to differ when a file
 * has changed.
 *
 * @param model the state of each file that makes the model, by its path
 * @param others the state of the rest, such as the temporary files of a copy
 * @param changed when anything last changed, by the storage's own clock
 */
public record FolderState(Map<String, Object> model, Map<String, Object> others, Instant changed) {
}
