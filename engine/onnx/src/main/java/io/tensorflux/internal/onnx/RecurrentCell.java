package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import io.tensorflux.internal.onnx.StepFormulas.Bias;
import io.tensorflux.internal.onnx.StepFormulas.Input;
import io.tensorflux.internal.onnx.StepFormulas.Product;
import io.tensorflux.internal.onnx.StepFormulas.Squashed;
import io.tensorflux.internal.onnx.StepFormulas.State;

import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/**
 * One of the cells that ONNX has an op for. It is recognised by guessing the role of each
 * part of a formula, and then comparing the whole formula with the cell's.
 *
 * @param gates in ONNX's order
 * @param memory the next value of each state beside the output, by its slot
 */
record RecurrentCell(Kind kind, List<Gate> gates, Map<Integer, Polynomial> memory) {

	/** Reads the next value of a slot as the output of a cell, or refuses. */
	static RecurrentCell of(StepFormulas step, int slot, Polynomial next) {
		Reader reader = new Reader(step, step.named(new State(slot)));
		return switch (next.terms().size()) {
			case 1 -> (next.names().size() == 1) ? reader.simple(next) : reader.lstm(next);
			case 3 -> reader.gru(next);
			default -> throw new OpTranslation.UntranslatableException();
		};
	}

	enum Kind {

		RNN, LSTM, GRU, GRU_RESET_AFTER;

		String op() {
			return (this == GRU_RESET_AFTER) ? "GRU" : name();
		}

	}

	/** The weights for the input and for the state, and the bias of each product. */
	record Gate(WeightBlock kernel, WeightBlock recurrent, WeightBlock bias, WeightBlock recurrentBias) {

		List<WeightBlock> blocks() {
			return List.of(this.kernel, this.recurrent, this.bias, this.recurrentBias);
		}

	}

	private record Reader(StepFormulas step, Polynomial state) {

		RecurrentCell simple(Polynomial next) {
			return new RecurrentCell(Kind.RNN, List.of(gate("Tanh", next)), Map.of());
		}

		RecurrentCell lstm(Polynomial next) {
			Polynomial squashed = only("Tanh", next);
			Polynomial output = only("Sigmoid", next);
			Polynomial cell = argument("Tanh", squashed);
			State old = one(this.step.partsOf(cell, State.class));
			Polynomial memory = this.step.named(old);
			Polynomial candidate = only("Tanh", cell);
			Polynomial forget = factorOf(memory, cell);
			Polynomial input = factorOf(candidate, cell);
			refuseUnless(next.equals(output.times(squashed)) && !memory.equals(this.state)
					&& cell.equals(forget.times(memory).plus(input.times(candidate))));
			return new RecurrentCell(Kind.LSTM, List.of(gate("Sigmoid", input), gate("Sigmoid", output),
					gate("Sigmoid", forget), gate("Tanh", candidate)), Map.of(old.slot(), cell));
		}

		RecurrentCell gru(Polynomial next) {
			Polynomial update = only("Sigmoid", next);
			Polynomial candidate = only("Tanh", next);
			refuseUnless(next.equals(update.times(this.state).plus(Polynomial.of(1).minus(update).times(candidate))));
			Polynomial sum = argument("Tanh", candidate);
			if (this.step.partsOf(sum, Squashed.class).isEmpty()) {
				Polynomial reset = only("Sigmoid",
						one(this.step.partsOf(sum, Product.class)
							.stream()
							.map(Product::left)
							.filter(left -> !left.equals(input()))
							.toList()));
				return new RecurrentCell(Kind.GRU,
						List.of(gate("Sigmoid", update), gate("Sigmoid", reset), sumOf(sum, reset.times(this.state))),
						Map.of());
			}
			Polynomial reset = only("Sigmoid", sum);
			Polynomial gated = factorOf(reset, sum);
			List<WeightBlock> own = linear(sum.minus(reset.times(gated)), List.of(input()));
			List<WeightBlock> recurrent = linear(gated, List.of(this.state));
			return new RecurrentCell(Kind.GRU_RESET_AFTER, List.of(gate("Sigmoid", update), gate("Sigmoid", reset),
					new Gate(own.get(0), recurrent.get(0), own.get(1), recurrent.get(1))), Map.of());
		}

		private Gate gate(String op, Polynomial value) {
			return sumOf(argument(op, value), this.state);
		}

		private Gate sumOf(Polynomial sum, Polynomial recurrent) {
			List<WeightBlock> blocks = linear(sum, List.of(input(), recurrent));
			return new Gate(blocks.get(0), blocks.get(1), blocks.get(2), blocks.get(3));
		}

		/**
		 * Reads a sum of one product for each of those values, and of at most as many
		 * biases. It returns the weights of the products, and then the biases.
		 */
		private List<WeightBlock> linear(Polynomial sum, List<Polynomial> values) {
			List<WeightBlock> blocks = new ArrayList<>();
			Polynomial found = Polynomial.of(0);
			for (Polynomial value : values) {
				Product product = one(this.step.partsOf(sum, Product.class)
					.stream()
					.filter(each -> each.left().equals(value))
					.toList());
				blocks.add(product.weights());
				found = found.plus(this.step.named(product));
			}
			List<Bias> biases = this.step.partsOf(sum, Bias.class);
			for (int i = 0; i < values.size(); i++) {
				blocks.add((i < biases.size()) ? biases.get(i).weights() : WeightBlock.NONE);
				found = (i < biases.size()) ? found.plus(this.step.named(biases.get(i))) : found;
			}
			refuseUnless(found.equals(sum));
			return blocks;
		}

		private Polynomial input() {
			return this.step.named(new Input());
		}

		private Polynomial only(String op, Polynomial formula) {
			return this.step.named(one(
					this.step.partsOf(formula, Squashed.class).stream().filter(part -> part.op().equals(op)).toList()));
		}

		private Polynomial argument(String op, Polynomial value) {
			return this.step.as(value, Squashed.class)
				.filter(part -> part.op().equals(op))
				.orElseThrow(OpTranslation.UntranslatableException::new)
				.argument();
		}

		/** Returns what a part is multiplied by in a formula. */
		private static Polynomial factorOf(Polynomial part, Polynomial formula) {
			Map<List<String>, Double> terms = new HashMap<>();
			formula.terms().forEach((names, factor) -> {
				List<String> others = new ArrayList<>(names);
				if (others.remove(part.names().iterator().next())) {
					terms.put(others, factor);
				}
			});
			return new Polynomial(terms);
		}

		private static <T> T one(List<T> found) {
			refuseUnless(found.size() == 1);
			return found.get(0);
		}

	}

}
