package io.tensorflux.train;

import java.util.Map;

/**
 * Where a training stands, after a step or at the end of an epoch.
 *
 * @param epoch the number of the epoch, from 1
 * @param step how many steps have been taken in all, those before a restart included
 * @param loss the step's loss, or at the end of an epoch the mean of its steps'
 * @param endOfEpoch whether it reports a whole epoch
 * @param validation at the end of an epoch, the validation's {@code loss} and its
 * metrics, such as {@code accuracy}; otherwise empty
 */
public record TrainingProgress(int epoch, long step, double loss, boolean endOfEpoch, Map<String, Double> validation) {
}
