/** A payments service that scores its own types. */
@NullMarked
package com.example.payments;

import org.jspecify.annotations.NullMarked;
