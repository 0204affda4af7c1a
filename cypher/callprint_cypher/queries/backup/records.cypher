// What changes as the service runs, and so is read under the lock.
MATCH (n:CallprintPosition|CallprintLoad|CallprintVolume|CallprintTick|CallprintLook|
  CallprintFit|CallprintCalibration|CallprintSettings|
  CallprintCase|CallprintMessage|CallprintVerdict|CallprintForgotten|CallprintHold)
// The clearing of an erased case has its id, and a restore makes it again from the topics.
WHERE n.expires IS NULL
RETURN labels(n)[0], properties(n)
