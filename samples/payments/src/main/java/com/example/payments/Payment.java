package com.example.payments;

import java.util.List;
import java.util.UUID;

/** A class that the service had before it had a model. */
record Payment(UUID id, Money amount, Country country, Card card, List<Double> history, boolean online) {

	enum Country {

		DE, US

	}

	record Money(long cents, String currency) {
	}

	record Card(String holder, int ageDays) {
	}

}
