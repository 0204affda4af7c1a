RETURN EXISTS { (:Number {id: $number}) }
