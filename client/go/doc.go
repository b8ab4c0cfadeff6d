// Package variate is the Go client of Variate, a service that returns the same random tensor for one seed and shape
// on every device, replica and release.
//
// [Connect] makes a [Client]. [Sample] returns a tensor, [Chunks] iterates over one of any size, and [Batch] fetches
// many small ones together. Their type argument is the dtype. Each distribution is a type, such as [Normal], whose
// methods set its parameters.
//
// Calls retry with backoff and resume failed streams. A failed call returns an [*Error].
package variate
