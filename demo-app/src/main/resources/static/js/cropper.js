// Turns the square that the user picks in a photo into what the model was trained on.

import { $, SIDE } from './page.js';

const PREVIEW = 400;

/** Shows the photo, and reports the square's pixels whenever the user has moved it. */
export function crop(photo, report) {
	const canvas = $('photo');
	const scale = PREVIEW / Math.max(photo.width, photo.height);
	Object.assign(canvas, { width: Math.max(1, photo.width * scale), height: Math.max(1, photo.height * scale) });
	[$('crop-size').value, $('crop-x').value, $('crop-y').value, $('crop-mirror').checked] = [1, 0.5, 0.5, false];
	$('cropper').hidden = false;

	const preview = () => drawPreview(photo, scale);
	const score = () => report(pixelsOf(photo));
	$('crop-controls').oninput = preview;
	$('crop-controls').onchange = score;
	canvas.onpointerdown = canvas.onpointermove = event => {
		if (event.buttons) {
			canvas.setPointerCapture(event.pointerId);
			const { side } = square(photo);
			const zoom = photo.width / canvas.clientWidth;
			$('crop-x').value = (event.offsetX * zoom - side / 2) / Math.max(1, photo.width - side);
			$('crop-y').value = (event.offsetY * zoom - side / 2) / Math.max(1, photo.height - side);
			preview();
		}
	};
	canvas.onpointerup = score;
	preview();
	score();
}

/** At its largest the square holds the whole photo, and reaches past its shorter sides. */
function square(photo) {
	const side = $('crop-size').value * Math.max(photo.width, photo.height);
	return { side, x: $('crop-x').value * (photo.width - side), y: $('crop-y').value * (photo.height - side) };
}

function drawPreview(photo, scale) {
	const { side, x, y } = square(photo);
	const context = $('photo').getContext('2d');
	Object.assign(context, { fillStyle: 'white', strokeStyle: '#2563eb', lineWidth: 8 });
	context.fillRect(0, 0, PREVIEW, PREVIEW);
	context.drawImage(photo, 0, 0, photo.width * scale, photo.height * scale);
	context.strokeRect(x * scale, y * scale, side * scale, side * scale);
}

/** The shade that most of the border has is the background. It becomes black, and what differs most from it becomes white. */
function pixelsOf(photo) {
	const { side, x, y } = square(photo);
	const zoom = SIDE / side;
	const area = [-x * zoom, -y * zoom, photo.width * zoom, photo.height * zoom];
	const context = new OffscreenCanvas(SIDE, SIDE).getContext('2d');
	Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' });
	if ($('crop-mirror').checked) {
		context.setTransform(-1, 0, 0, 1, SIDE, 0);
	}
	context.fillRect(...area);
	context.drawImage(photo, ...area);
	const rgba = context.getImageData(0, 0, SIDE, SIDE).data;
	const greys = Array.from({ length: SIDE * SIDE },
		(_, i) => rgba[4 * i + 3] < 255 ? null : 0.299 * rgba[4 * i] + 0.587 * rgba[4 * i + 1] + 0.114 * rgba[4 * i + 2]);
	const isInside = i => greys[i] !== null && greys[i] !== undefined;
	const isOnBorder = i => i % SIDE === 0 || i % SIDE === SIDE - 1 || ![i - 1, i + 1, i - SIDE, i + SIDE].every(isInside);
	const border = greys.filter((_, i) => isInside(i) && isOnBorder(i)).sort((a, b) => a - b);
	const background = border[border.length >> 1];
	const distances = greys.map(grey => grey === null ? 0 : Math.abs(grey - background));
	const furthest = Math.max(1, ...distances);
	return distances.map(distance => distance / furthest);
}
