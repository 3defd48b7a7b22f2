// Package refusal is longrun's way of saying no: a stable code, the cause, and one next step.
package refusal

import (
	"errors"
	"fmt"
)

// Refusal says why something cannot happen now.
type Refusal struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Next      string `json:"next"`                // for the operator
	ModelNext string `json:"modelNext,omitempty"` // for the model, where it can act by itself
}

// New starts a refusal. Add the next step with Do or Either.
func New(code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Do sets the operator's next step.
func (r *Refusal) Do(format string, args ...any) *Refusal {
	r.Next = fmt.Sprintf(format, args...)
	return r
}

// Model sets the model's next step.
func (r *Refusal) Model(format string, args ...any) *Refusal {
	r.ModelNext = fmt.Sprintf(format, args...)
	return r
}

// Either sets a next step that the operator and the model can both take.
func (r *Refusal) Either(format string, args ...any) *Refusal {
	return r.Do(format, args...).Model(format, args...)
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Message + "\nNext: " + r.Next }

// StepForModel is the model's next step: its own, or handing over to the operator.
func (r *Refusal) StepForModel() string {
	if r.ModelNext != "" {
		return r.ModelNext
	}
	return "Stop, and ask the user to do this: " + r.Next
}

// ForModel is Error as the model should read it.
func (r *Refusal) ForModel() string {
	return r.Code + ": " + r.Message + "\nNext: " + r.StepForModel()
}

// From finds the refusal in err, or makes one of an unexpected failure. It is nil for nil.
func From(err error) *Refusal {
	if err == nil {
		return nil
	}
	if found, ok := errors.AsType[*Refusal](err); ok {
		return found
	}
	return New("FAILED", "%v", err).Do("Fix that, then try again. `c4o longrun doctor` checks the set-up.")
}

// Is reports whether err is a refusal with this code.
func Is(err error, code string) bool { return err != nil && From(err).Code == code }
