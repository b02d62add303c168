// Shows a few of the application's meters.

import { fill, json } from './page.js';

const EVERY_MILLIS = 2000;

const megabytes = bytes => `${(bytes / 2 ** 20).toFixed(1)} MB`;

/** Each is a name, a meter, and how to show its measurements. */
const METERS = [
	['Mean time of a call', 'calls', ([count, seconds]) => `${(1000 * seconds / Math.max(1, count)).toFixed(2)} ms`],
	['Rows that wait for the model', 'queue.length', ([rows]) => rows],
	['Graphs and weights, outside the heap', 'native.memory', ([bytes]) => megabytes(bytes)],
	['Native objects that are alive', 'native.objects', ([count]) => count],
	['Memory of the whole process', 'native.resident', ([bytes]) => megabytes(bytes)],
];

let last = -Infinity;

export async function refresh() {
	if (performance.now() - last >= EVERY_MILLIS) {
		last = performance.now();
		// A version's meters appear with its first call.
		fill('meters', await Promise.all(METERS.map(async ([name, meter, format]) => [name,
			await json(`actuator/metrics/tensorflux.${meter}`).then(({ measurements }) => format(measurements.map(one => one.value)), () => 'none yet')])));
	}
}
