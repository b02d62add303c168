const CLASSES = ['T-shirt', 'Trouser', 'Pullover', 'Dress', 'Coat', 'Sandal', 'Shirt', 'Sneaker', 'Bag', 'Ankle boot'];
const SIDE = 28;
const $ = id => document.getElementById(id);

function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	made.append(...children);
	return made;
}

function fill(table, rows) {
	$(table).replaceChildren(...rows.map(cells => element('tr', {}, ...cells.map(cell => element('td', {}, cell)))));
}

async function request(url, options) {
	const reply = await fetch(url, options);
	if (!reply.ok) {
		const body = await reply.json();
		throw new Error(body.message ?? body.error);
	}
	return reply;
}

const json = async (url, options) => (await request(url, options)).json();

/** Shows what an action of the user's throws. */
const reported = action => async (...given) => {
	$('problem').textContent = '';
	try {
		await action(...given);
	}
	catch (failure) {
		$('problem').textContent = failure.message;
	}
};

function draw(pixels, canvas = element('canvas', { width: SIDE, height: SIDE })) {
	canvas.getContext('2d').putImageData(new ImageData(new Uint8ClampedArray(pixels.flatMap(grey => [grey, grey, grey, 255])), SIDE), 0, 0);
	return canvas;
}

async function score(pixels) {
	draw(pixels, $('chosen'));
	const body = JSON.stringify({ instances: [pixels.map(grey => grey / 255)] });
	const { predictions } = await json('v1/models/fashion_mlp:predict', { method: 'POST', body });
	const ranked = predictions[0].map((value, index) => [CLASSES[index], value]).sort((a, b) => b[1] - a[1]);
	fill('scores', ranked.slice(0, 5).map(([name, value]) => [name, element('progress', { value }), `${(100 * value).toFixed(1)}%`]));
}

/** The model knows light clothes on black, so a picture with a light border is inverted. */
async function pixelsOf(file) {
	const image = await createImageBitmap(file, { resizeWidth: SIDE, resizeHeight: SIDE, resizeQuality: 'high' })
		.catch(() => Promise.reject(new Error(`${file.name} is not an image that this browser can read. Try a PNG or a JPEG.`)));
	const context = new OffscreenCanvas(SIDE, SIDE).getContext('2d');
	context.fillStyle = 'white';
	context.fillRect(0, 0, SIDE, SIDE);
	context.drawImage(image, 0, 0);
	const rgba = context.getImageData(0, 0, SIDE, SIDE).data;
	const greys = Array.from({ length: SIDE * SIDE }, (_, i) => 0.299 * rgba[4 * i] + 0.587 * rgba[4 * i + 1] + 0.114 * rgba[4 * i + 2]);
	const corners = greys[0] + greys[SIDE - 1] + greys.at(-SIDE) + greys.at(-1);
	return corners > 2 * 255 ? greys.map(grey => 255 - grey) : greys;
}

async function showGallery() {
	const images = await json('images');
	$('gallery').append(...images.map(({ pixels, label }) =>
		element('button', { title: CLASSES[label], onclick: reported(() => score(pixels)) }, draw(pixels))));
	await score(images[0].pixels);
}

function watchStream() {
	let seen = 0;
	let right = 0;
	new EventSource('live').onmessage = event => {
		const { image, scores, version } = JSON.parse(event.data);
		const best = scores.indexOf(Math.max(...scores));
		const tile = element('figure', { className: best === image.label ? '' : 'wrong', title: `Really: ${CLASSES[image.label]}` },
			draw(image.pixels), element('figcaption', {}, CLASSES[best]));
		const earlier = $('live').children[seen++ % 24];
		earlier ? earlier.replaceWith(tile) : $('live').append(tile);
		right += best === image.label;
		$('tally').textContent = `fashion_trained version ${version}: ${seen} scored, ${Math.round(100 * right / seen)}% right`;
		$('tally').dataset.version = version;
	};
}

async function train() {
	$('train').disabled = true;
	try {
		const reader = (await request('train', { method: 'POST' })).body.pipeThrough(new TextDecoderStream()).getReader();
		let text = '';
		for (let part = await reader.read(); !part.done; part = await reader.read()) {
			text += part.value;
			const losses = text.split('\n').slice(0, -1).map(Number);
			const points = losses.map((loss, i) => `${400 * i / Math.max(65, losses.length - 1)},${100 - 95 * loss / losses[0]}`);
			$('loss').firstChild.setAttribute('points', points.join(' '));
			$('progress').textContent = losses.length ? `Loss ${losses[0].toFixed(2)} to ${losses.at(-1).toFixed(2)}.` : '';
		}
		$('progress').append(' Exported.');
	}
	finally {
		$('train').disabled = false;
	}
}

async function meter(name) {
	const { measurements } = await json(`actuator/metrics/tensorflux.${name}`);
	return measurements.map(measurement => measurement.value);
}

async function refresh() {
	const state = await json('actuator/tensorflow');
	$('about').textContent = `${state.tensorfluxVersion} on TensorFlow ${state.tensorflowVersion}`;
	const versions = state.models.find(model => model.name === 'fashion_trained')?.versions ?? [];
	fill('versions', versions.slice(0, 3).map(({ version, state, admission }) => [`Version ${version}`, state.toLowerCase(), admission]));
	const graphs = [...state.models.map(model => `models/${model.name}`), ...state.functions.filter(one => one.traces.length).map(one => `functions/${one.name}`)];
	$('graphs').append(...graphs.filter(name => ![...$('graphs').options].some(option => option.value === name)).map(name => new Option(name)));
	if (!$('graph').data) {
		showGraph();
	}
	const [calls, rows, batches, queued, held, resident, objects] = await Promise.all(
		['calls', 'rows', 'batch.size', 'queue.length', 'native.memory', 'native.resident', 'native.objects'].map(meter));
	const megabytes = bytes => `${(bytes / 2 ** 20).toFixed(1)} MB`;
	fill('meters', [
		...state.devices.map(device => [`Device ${device.name}`, `memory limit ${megabytes(device.memoryLimit)}`]),
		['Calls', calls[0].toLocaleString()],
		['Mean time of a call', `${(1000 * calls[1] / Math.max(1, calls[0])).toFixed(2)} ms`],
		['Rows answered', rows[0].toLocaleString()],
		['Mean rows in a batch', (batches[1] / Math.max(1, batches[0])).toFixed(1)],
		['Rows in queues', queued[0]],
		['Weights outside the heap', megabytes(held[0])],
		['Resident memory', megabytes(resident[0])],
		['Native objects', objects[0]],
	]);
}

function showGraph() {
	$('graph').replaceWith(Object.assign($('graph').cloneNode(), { data: `actuator/tensorflow/${$('graphs').value}/graph?format=svg` }));
}

async function keepRefreshing() {
	await refresh().catch(() => $('about').textContent = 'The application does not answer.');
	setTimeout(keepRefreshing, 700);
}

$('upload').onchange = reported(async event => event.target.files[0] && score(await pixelsOf(event.target.files[0])));
$('train').onclick = reported(train);
$('graphs').onchange = showGraph;
reported(showGallery)();
watchStream();
keepRefreshing();
