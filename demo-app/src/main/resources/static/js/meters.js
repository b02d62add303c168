// Shows what runs the live version, and a few of the application's meters.

import { ACTUATOR, fill, json } from './page.js';

const EVERY_MILLIS = 2000;
const BACKENDS = { tensorflow: 'TensorFlow', onnx: 'ONNX Runtime' };

const megabytes = bytes => `${(bytes / 2 ** 20).toFixed(1)} MB`;

let last = {};

export async function refresh(version) {
	if (version === last.version && performance.now() - last.time < EVERY_MILLIS) {
		return;
	}
	last = { version, time: performance.now() };
	// Without the tags, a meter would add up all models, and the steps of a training too.
	const live = `?tag=model:fashion_mlp&tag=version:${version}`;
	const [overview, [calls, seconds], [waiting], [weights], [objects], [resident]] = await Promise.all([json(ACTUATOR),
		...[`calls${live}`, `queue.length${live}`, 'native.memory', 'native.objects', 'native.resident'].map(read)]);
	const { backend, batchBackend } = overview.models.find(model => model.name === 'fashion_mlp')
		.versions.find(one => one.version === version)?.signatures.serving_default?.optimization ?? {};
	fill('version-meters', [
		['Version', version],
		['One picture runs on', BACKENDS[backend] ?? ''],
		['A batch runs on', BACKENDS[batchBackend] ?? ''],
		['Calls', (calls ?? 0).toLocaleString('en')],
		['Mean time of a call', calls ? `${(1000 * seconds / calls).toFixed(2)} ms` : 'none yet'],
		['Pictures that wait for it', waiting ?? 0]]);
	fill('meters', [
		['Devices', overview.devices.map(device => device.name).join(', ')],
		['TensorFlow', overview.tensorflowVersion],
		['All graphs and weights, outside the heap', megabytes(weights)],
		['Native objects that are alive', objects],
		['Memory in use', megabytes(resident)]]);
}

/** Returns a meter's measurements. A version has no meters before its first call. */
function read(meter) {
	return json(`actuator/metrics/tensorflux.${meter}`).then(({ measurements }) => measurements.map(one => one.value), () => []);
}
